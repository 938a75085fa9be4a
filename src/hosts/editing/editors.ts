import { isUtf8 } from 'node:buffer';
import { extname } from 'node:path';
import { tryGit } from '../../system/git/run.ts';
import type { Entry, Wiring } from '../host.ts';
import { hasBlock, withBlockFirst, withBlockLast, withoutBlock } from './block.ts';
import { addEntry, entriesIn, holdsExactly, removeEntries } from './merge.ts';
import type { Syntax } from './syntax.ts';
import { renderTemplate } from './templates.ts';

/** Puts our hooks into the bytes of a host's file, and takes them out. Both throw on a file that they cannot parse. */
export interface Editor {
  /** `bytes` has none of our hooks; it is `undefined` for a new file. */
  add(bytes: Buffer | undefined, wiring: Wiring): Promise<Buffer>;
  remove(bytes: Buffer): Buffer;
  isCurrent(bytes: Buffer, wiring: Wiring): boolean;
  /** Whether the file has only the boilerplate that we write into a new one, and so can be deleted. */
  isBlank(bytes: Buffer): boolean;
}

const json = async (): Promise<Syntax> => (await import('./json.ts')).json;
const yaml = async (): Promise<Syntax> => (await import('./yaml.ts')).yaml;
const toml = async (): Promise<Syntax> => (await import('./toml.ts')).toml;
const SYNTAXES: Record<string, () => Promise<Syntax>> = {
  '.json': json,
  '.jsonc': json,
  '.yaml': yaml,
  '.yml': yaml,
  '.toml': toml,
};

export function holdsHooks(bytes: Buffer | undefined): bytes is Buffer {
  const text = bytes?.toString('latin1') ?? '';
  return hasBlock(text) || text.includes('wt-env hook run ');
}

/** Outside shell scripts, placeholders stand in double quotes, which every format escapes as JSON does. */
function rendered({ template, values = {} }: Wiring): string {
  const escaped = Object.entries(values).map(([name, value]) => [name, JSON.stringify(value).slice(1, -1)]);
  return renderTemplate(template, template.endsWith('.sh') ? values : Object.fromEntries(escaped));
}

const blockEditor: Editor = {
  async add(bytes, wiring) {
    const isScript = wiring.template.endsWith('.sh');
    const text = bytes?.toString('latin1') ?? (isScript ? '#!/bin/sh\n' : '');
    if (wiring.template.endsWith('.gitconfig')) {
      const { status, stderr } = await tryGit('/', ['config', '--file', '-', '--list'], {
        input: bytes ?? '',
      });
      if (status !== 0) throw new Error(stderr.trim().replace(/^fatal: | in standard input$/g, ''));
    }
    return Buffer.from((isScript ? withBlockFirst : withBlockLast)(text, rendered(wiring)), 'latin1');
  },
  remove: (bytes) => Buffer.from(withoutBlock(bytes.toString('latin1')), 'latin1'),
  isCurrent: (bytes, wiring) => bytes.toString('latin1').replaceAll('\r\n', '\n').includes(rendered(wiring)),
  isBlank: (bytes) => /^(?:#!\/bin\/sh\n)?$/.test(bytes.toString('latin1')),
};

function textOf(bytes: Buffer): string {
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error('it is not UTF-8 text');
  return new TextDecoder().decode(bytes);
}

/** The new text, with a byte order mark if the old bytes had one. */
const keepingBom = (bytes: Buffer | undefined, text: string): Buffer =>
  Buffer.from((bytes?.toString('utf8', 0, 3) === '\uFEFF' ? '\uFEFF' : '') + text);

function structuredEditor(syntax: Syntax, templateSyntax: Syntax): Editor {
  const entriesFor = (wiring: Wiring, config: unknown): Entry[] =>
    entriesIn(templateSyntax.read(rendered(wiring))).flatMap(
      (entry) => wiring.fit?.(entry, config) ?? [entry],
    );
  return {
    async add(bytes, wiring) {
      const old = bytes ? textOf(bytes) : '';
      const header = syntax === templateSyntax ? removeEntries(syntax, rendered(wiring)) : '{}\n';
      const start = old.trim() ? old : header.replace(/^\{\s*\}/, '{}') || '\n';
      const entries = entriesFor(wiring, syntax.read(start));
      if (entries.length === 0) return bytes ?? Buffer.from('');
      const text = entries.reduce((sofar, entry) => addEntry(syntax, sofar, entry, wiring), start);
      if (!holdsExactly(syntax.read(text), entries))
        throw new Error('the hooks cannot be added to the way it is laid out');
      return keepingBom(bytes, text);
    },
    remove: (bytes) => keepingBom(bytes, removeEntries(syntax, textOf(bytes))),
    isCurrent(bytes, wiring) {
      const config = syntax.read(textOf(bytes));
      return holdsExactly(config, entriesFor(wiring, config));
    },
    isBlank: (bytes) => /^\s*(?:\{\s*\}|version = 1\s+name = "default")?\s*$/.test(textOf(bytes)),
  };
}

export async function editorFor(file: string, template = file): Promise<Editor> {
  const [syntax, templateSyntax] = await Promise.all(
    [file, template].map((name) => SYNTAXES[extname(name)]?.()),
  );
  return syntax && templateSyntax ? structuredEditor(syntax, templateSyntax) : blockEditor;
}
