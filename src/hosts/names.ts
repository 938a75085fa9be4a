export type { HookChange, HookStatus } from '../shared/reports.ts';
