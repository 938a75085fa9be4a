import { type Notice, REASONS, WARNINGS } from '../shared/notices.ts';

const SENTENCES = { ...REASONS, ...WARNINGS };

export const sentenceFor = (notice: Notice): string => SENTENCES[notice.kind](notice);

/** For a notice that stands under no heading. */
export const standaloneSentence = (notice: Notice): string =>
  notice.kind in REASONS
    ? `${notice.subject} is shared with the main checkout: ${sentenceFor(notice)}.`
    : sentenceFor(notice);

/** The lines that say what to type or change. They are never wrapped, so that they can be pasted. */
export function remediesFor({ command, edit }: Pick<Notice, 'command' | 'edit'>): string[] {
  const asEdit = edit
    ? [`${command ? 'or, in' : 'in'} ${edit.file}:`, `  - ${edit.from}`, `  + ${edit.to}`]
    : [];
  return [...(command ? [`run: ${command}`] : []), ...asEdit];
}
