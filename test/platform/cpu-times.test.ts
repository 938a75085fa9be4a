import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { linux } from '../../src/system/platform/linux.ts';
import { macos } from '../../src/system/platform/macos.ts';
import { lacksMacSide } from '../support/macos.ts';

const MAC_PROGRAMS = fileURLToPath(new URL('../support/macos/bin', import.meta.url));
const WORKS = 'while (process.cpuUsage().user < 300_000); console.log("done"); process.stdin.resume()';

test.skipIf(lacksMacSide()).each([
  ['Linux', linux],
  ['macOS', macos],
])(
  'on %s, processor time tells a program that works from one that waits',
  async (_system, platform) => {
    vi.stubEnv('PATH', `${MAC_PROGRAMS}${delimiter}${process.env.PATH}`);
    const [busy, idle] = [spawn(process.execPath, ['-e', WORKS]), spawn('cat')];
    onTestFinished(() => {
      vi.unstubAllEnvs();
      for (const child of [busy, idle]) child.kill();
    });
    await once(busy.stdout, 'data');
    const times = await platform.cpuTimes([busy.pid, idle.pid]);
    expect(times.get(busy.pid)).toBeGreaterThan(250);
    expect(times.get(idle.pid)).toBeLessThan(250);
  },
  120_000,
);
