import { stripVTControlCharacters } from 'node:util';
import { createLogUpdate } from 'log-update';
import type { Stage } from '../shared/progress.ts';
import { redact } from '../shared/redact.ts';
import { STEPS } from '../shared/steps.ts';
import { duration, type Progress, WAITING } from './progress.ts';
import type { Terminal } from './terminal.ts';

interface Row {
  began: number;
  /** The time of the rounds that have finished. */
  spent: number;
  state: 'running' | 'done' | 'failed';
  fraction?: number;
  lastLine?: string;
}

const ORDER: Stage[] = [...STEPS, 'start'];
const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 80;
const BAR_WIDTH = 24;

/** One line a step, redrawn in place. */
export function liveProgress({ paint, columns }: Terminal): Progress {
  const draw = createLogUpdate(process.stderr, { showCursor: true });
  const rows = new Map<Stage, Row>();
  let isWaiting = false;

  const lineFor = ([step, { began, spent, state, fraction, lastLine = '' }]: [Stage, Row]): string => {
    const now = performance.now();
    const mark = {
      running: paint.cyan(FRAMES[Math.floor(now / FRAME_MS) % FRAMES.length]),
      done: paint.green('✓'),
      failed: paint.red('✗'),
    }[state];
    const head = `${mark} ${step.padEnd(10)}${paint.dim(duration(spent + (state === 'running' ? now - began : 0)).padStart(7))}`;
    if (state !== 'running') return head;
    if (fraction === undefined) return `${head}  ${paint.dim(lastLine.slice(0, columns - 24))}`;
    const filled = Math.round(fraction * BAR_WIDTH);
    return `${head}  ${'█'.repeat(filled)}${paint.dim('░'.repeat(BAR_WIDTH - filled))} ${Math.round(fraction * 100)}%`;
  };
  const redraw = (): void => {
    const lines =
      isWaiting && rows.size === 0
        ? [`${WAITING}…`]
        : [...rows].sort(([a], [b]) => ORDER.indexOf(a) - ORDER.indexOf(b)).map(lineFor);
    if (lines.length > 0) draw(lines.join('\n'));
  };
  const timer = setInterval(redraw, FRAME_MS).unref();

  return {
    listen(event) {
      if (event.kind === 'waiting') {
        isWaiting = true;
        return;
      }
      const row = rows.get(event.step);
      if (event.kind === 'started')
        rows.set(event.step, { began: performance.now(), spent: row?.spent ?? 0, state: 'running' });
      else if (row && event.kind === 'advanced') row.fraction = Math.min(1, event.done / event.total || 0);
      else if (row && event.kind === 'output')
        Object.assign(row, {
          fraction: undefined,
          lastLine:
            redact(stripVTControlCharacters(event.line))
              .replace(/\p{Cc}/gu, ' ')
              .trim() || row.lastLine,
        });
      else if (row && event.kind === 'finished')
        Object.assign(row, {
          spent: row.spent + event.milliseconds,
          state: event.failed ? 'failed' : 'done',
        });
    },
    hasShownOutput: () => false,
    end() {
      clearInterval(timer);
      if (rows.size > 0) redraw();
      else if (isWaiting) draw.clear();
      draw.done();
    },
  };
}
