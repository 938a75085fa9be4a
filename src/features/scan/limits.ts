export const MAX_FILE_BYTES = 512 * 1024;
export const MAX_LINE_LENGTH = 1000;
export const MOST_PLACES = 1000;
