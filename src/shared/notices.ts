/** A fact for the user, as reports have it. Each kind has its sentence in a feature's `notices.ts`. */
export interface ReportedNotice {
  kind: string;
  /** The variable, path or service that it is about. */
  subject: string;
  detail?: string;
  /** Where a tracked file names it. */
  place?: { file: string; line: number };
  /** A command that fixes it. */
  command?: string;
  /** A one-line edit that fixes it. */
  edit?: { file: string; from: string; to: string };
}

/** The parameter of a notice's sentence. Its type makes `detail` forbidden, required or optional for that kind. */
export type Plain = Omit<ReportedNotice, 'kind' | 'detail'> & { detail?: undefined };
export type Detailed<Detail = string> = Omit<Plain, 'detail'> & { detail: Detail };
export type MaybeDetailed = Omit<ReportedNotice, 'kind'>;

/** Kinds of notice, each with its sentence. */
export interface Wording {
  /** Why something is still shared with the main checkout. It reads as "SUBJECT: reason". */
  shared: Record<string, (notice: never) => string>;
  warnings: Record<string, (notice: never) => string>;
}
