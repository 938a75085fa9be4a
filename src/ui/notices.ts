import { isAboutSharing, sentenceFor } from '../features/notices.ts';
import type { ReportedNotice } from '../shared/notices.ts';
/** For a notice that stands under no heading. */
export const standaloneSentence = (notice: ReportedNotice): string =>
  isAboutSharing(notice)
    ? `${notice.subject} is shared with the main checkout: ${sentenceFor(notice)}.`
    : sentenceFor(notice);

/** The lines that say what to type or change. They are never wrapped, so that they can be pasted. */
export function remediesFor({ command, edit }: Pick<ReportedNotice, 'command' | 'edit'>): string[] {
  const asEdit = edit
    ? [`${command ? 'or, in' : 'in'} ${edit.file}:`, `  - ${edit.from}`, `  + ${edit.to}`]
    : [];
  return [...(command ? [`run: ${command}`] : []), ...asEdit];
}
