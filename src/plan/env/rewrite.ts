import { isBareSafe, quoteEnvValue, unquote } from '../../shared/env-quote.ts';
import { UsageError } from '../../shared/errors.ts';
import { portUseOf } from './port-use.ts';
import { applySpans, applySpansToParts, type Span } from './spans.ts';
import { findLocalEndpoints } from './urls.ts';
import type { Setting, View } from './view.ts';

/** The worktree's port for each of the main checkout's. */
export type PortMoves = Record<string, number>;

export function urlPortSpans(value: string, moves: PortMoves): Span[] {
  return findLocalEndpoints(value).flatMap(({ port, moveTo }) => {
    const moved = moves[port];
    return moved ? moveTo(moved) : [];
  });
}

export function portSpans(setting: Setting, moves: PortMoves, isConfigured = false): Span[] {
  const { value } = setting;
  const moved = moves[isConfigured && /^\d+$/.test(value) ? value : (portUseOf(setting)?.port ?? '')];
  if (moved === undefined) return urlPortSpans(value, moves);
  return [{ start: value.search(/\d+$/), end: value.length, text: String(moved) }];
}

export function spellValue(name: string, value: string): string {
  const raw = quoteEnvValue(value);
  if (raw !== undefined) return raw;
  throw new UsageError(`The value of ${name} has no spelling that every env loader reads alike.`, {
    hint: 'It holds `$(`, a carriage return, a final backslash, or both kinds of quote. Change it, or percent-encode those in a URL.',
  });
}

/**
 * How a setting is written once its spans are applied. Its quotes stay, and so does each `${REFERENCE}`
 * that still gives the right text through `after`, the view with every referenced value changed.
 */
export function respell(setting: Setting, spans: Span[], after: Pick<View, 'value'>): string {
  const { name, raw, pieces, value } = setting;
  const wanted = applySpansToParts(
    pieces.map(({ text }) => text),
    spans,
  );
  const { quote } = unquote(raw);
  const inserted = spans.map(({ text }) => text);
  const parts = pieces.map(({ written, text, reference }, index) => {
    const part = wanted[index] ?? '';
    if (reference === undefined) return part === text ? written : part;
    if ((after.value(reference) ?? text) === part) return written;
    inserted.push(part);
    return part;
  });
  const fits = (text: string): boolean => isBareSafe(quote ? text.replace(/[ ?&]/g, '') : text);
  return inserted.every(fits) ? quote + parts.join('') + quote : spellValue(name, applySpans(value, spans));
}
