import type { ReportedNotice } from '../shared/notices.ts';

const MOST_PLACES = 3;

/** The notices' subjects. Of places in tracked files there may be hundreds, so a few stand for all. */
export function briefSubjects(notices: ReportedNotice[]): string[] {
  const places = notices.filter(({ place }) => place);
  // One place of each file tells more than three of one.
  const firsts = [...new Map(places.toReversed().map((notice) => [notice.place?.file, notice])).values()];
  const shown = new Set(
    [...new Set([...places.filter((notice) => firsts.includes(notice)), ...places])].slice(0, MOST_PLACES),
  );
  const more = places.length - shown.size;
  return [
    ...notices.filter((notice) => !notice.place || shown.has(notice)).map(({ subject }) => subject),
    ...(more > 0 ? [`${more} more that \`wt-env doctor\` lists`] : []),
  ];
}
