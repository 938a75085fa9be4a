/** Puts `text` in place of a part of a value. */
export interface Span {
  start: number;
  end: number;
  text: string;
}

export const wholeSpan = (value: string, text: string): Span => ({ start: 0, end: value.length, text });

/** Applies spans to consecutive parts of a value. A span's text goes to the part in which it begins. */
export function applySpansToParts(parts: string[], spans: Span[]): string[] {
  const pending = spans.toReversed().sort((a, b) => b.start - a.start || b.end - a.end);
  let offset = 0;
  let consumed = 0;
  return parts.map((part, index) => {
    const end = offset + part.length;
    const beginsHere = (span: Span): boolean => span.start < end || index === parts.length - 1;
    let result = '';
    for (let span = pending.at(-1); span && beginsHere(span); span = pending.at(-1)) {
      pending.pop();
      if (span.start < consumed) continue;
      result += part.slice(Math.max(0, consumed - offset), span.start - offset) + span.text;
      consumed = span.end;
    }
    result += part.slice(Math.max(0, consumed - offset));
    offset = end;
    return result;
  });
}

export const applySpans = (value: string, spans: Span[]): string =>
  applySpansToParts([value], spans).join('');
