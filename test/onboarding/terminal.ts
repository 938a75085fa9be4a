import { execFileSync } from 'node:child_process';
import { expect, vi } from 'vitest';
import { findProgram, lacks } from '../support/programs.ts';

export const lacksTmux = () => lacks(findProgram('tmux'), 'tmux');

/** Runs a shell command in a real terminal, 80 columns wide. */
export function openTerminal(checkout, command, env = {}) {
  const { sandbox } = checkout;
  const options = { cwd: checkout.path, env: { ...sandbox.env, SHELL: '/bin/sh', ...env }, encoding: 'utf8' };
  const tmux = (...args) => execFileSync('tmux', ['-u', '-S', sandbox.file('tmux'), ...args], options);
  const line = `${command}; echo "exit $?"; exec cat`;
  const session = tmux('new-session', '-d', '-P', '-x', '80', '-y', '100', line).trim();
  const screen = (...flags) => tmux('capture-pane', '-p', '-t', session, ...flags).trimEnd();
  return {
    screen,
    type: (text) => tmux('send-keys', '-t', session, '-l', text),
    async shows(expected) {
      await vi.waitFor(() => expect(screen()).toMatch(expected), { timeout: 20_000 });
      return screen();
    },
  };
}
