import type { Command } from 'commander';

export function addHookCommands(_program: Command): void {}
