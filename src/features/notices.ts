import type { Plain, ReportedNotice, Wording } from '../shared/notices.ts';
import { notices as aboutWorktrees } from '../worktree/notices.ts';
import { FEATURES } from './index.ts';

type AnyWording = (typeof FEATURES)[keyof typeof FEATURES]['notices'] | typeof aboutWorktrees;
type NoticeIn<Sentences> = Sentences extends unknown
  ? {
      [K in keyof Sentences]: { kind: K } & (Sentences[K] extends () => string
        ? Plain
        : Sentences[K] extends (fields: infer F) => string
          ? F
          : never);
    }[keyof Sentences]
  : never;

/** Why something could not be, or was not to be, isolated. */
export type SharedNotice = NoticeIn<AnyWording['shared']>;
export type Notice = SharedNotice | NoticeIn<AnyWording['warnings']>;

const wordings: Wording[] = [aboutWorktrees, ...Object.values(FEATURES).map(({ notices }) => notices)];
const SENTENCES = Object.assign({}, ...wordings.flatMap(({ shared, warnings }) => [shared, warnings]));

export const isAboutSharing = ({ kind }: ReportedNotice): boolean =>
  wordings.some(({ shared }) => kind in shared);
export const sentenceFor = (notice: ReportedNotice): string => SENTENCES[notice.kind](notice);
