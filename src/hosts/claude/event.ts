import { isAbsolute } from 'node:path';
import { UsageError } from '../../shared/errors.ts';

const MAX_PAYLOAD_BYTES = 1024 * 1024;

export type ClaudeEvent =
  | { name: 'SessionStart' | 'SubagentStart' | 'PostToolUse'; cwd: string }
  | { name: 'WorktreeCreate'; cwd: string; worktreeName: string }
  | { name: 'WorktreeRemove'; cwd: string; path: string };

export const badPayload = (problem: string): UsageError =>
  new UsageError(`The hook's payload ${problem}.`, {
    hint: 'Claude Code runs this command, with one JSON object on its input. To provision by hand, run: wt-env up',
  });

async function readPayload(input: AsyncIterable<Buffer>): Promise<Record<string, unknown>> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of input) {
    size += chunk.length;
    if (size > MAX_PAYLOAD_BYTES) throw badPayload(`is over the limit of ${MAX_PAYLOAD_BYTES} bytes`);
    chunks.push(chunk);
  }
  try {
    return { ...JSON.parse(new TextDecoder().decode(Buffer.concat(chunks))) };
  } catch {
    // The parser's own message would quote the payload.
    throw badPayload(size === 0 ? 'is empty' : 'is not valid JSON');
  }
}

function textIn(value: unknown, field: string): string {
  if (typeof value === 'string' && value !== '' && !value.includes('\0')) return value;
  throw badPayload(`has no string in "${field}"`);
}

function pathIn(value: unknown, field: string): string {
  const path = textIn(value, field);
  if (isAbsolute(path)) return path;
  throw badPayload(`has no absolute path in "${field}"`);
}

export async function readClaudeEvent(input: AsyncIterable<Buffer>): Promise<ClaudeEvent> {
  const payload = await readPayload(input);
  const name = textIn(payload.hook_event_name, 'hook_event_name');
  const cwd = pathIn(payload.cwd, 'cwd');
  switch (name) {
    case 'SessionStart':
    case 'SubagentStart':
      return { name, cwd };
    case 'PostToolUse': {
      const { worktreePath } = { ...(payload.tool_response as { worktreePath?: unknown }) };
      const hasEntered = payload.tool_name === 'EnterWorktree' && worktreePath !== undefined;
      return { name, cwd: hasEntered ? pathIn(worktreePath, 'tool_response.worktreePath') : cwd };
    }
    case 'WorktreeCreate':
      return { name, cwd, worktreeName: textIn(payload.name, 'name') };
    case 'WorktreeRemove':
      return { name, cwd, path: pathIn(payload.worktree_path, 'worktree_path') };
    default:
      throw badPayload(`is for ${JSON.stringify(name.slice(0, 80))}, an event that wt-env does not handle`);
  }
}
