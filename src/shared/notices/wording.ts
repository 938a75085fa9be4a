export interface NoticeFields {
  /** The variable, path or service that it is about. */
  subject: string;
  detail?: string;
  /** A command that deals with it. */
  command?: string;
  /** A one-line edit that deals with it. */
  edit?: { file: string; from: string; to: string };
}

type Sentences = Record<string, (notice: NoticeFields) => string>;

/** One area's kinds of notice, each with its sentence. */
export interface Wording {
  /** Why something is still shared with the main checkout. It reads as "SUBJECT: reason". */
  shared: Sentences;
  warnings: Sentences;
}
