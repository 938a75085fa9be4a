import type { Expression } from '../detect/config-files.ts';
import { evaluate, type Scope, textOf } from './ruby-expression.ts';

/** An ERB file as plain text with the same line numbers, in which a word stands for each `<%= … %>`. */
export interface Rendered {
  text: string;
  /** The value of a piece of that text. Nothing, if it or a condition around it takes Ruby to evaluate. */
  read(piece: string, line: number): Expression | undefined;
}

/** `unsure`: only Ruby knows whether this branch is taken. `over`: an earlier one was. */
type Branch = 'taken' | 'skipped' | 'over' | 'unsure';

const STAND_IN = /WTENVERB(\d+)X/g;
export const hasTag = (text: string): boolean => text.includes('WTENVERB');

function branchOf(keyword: string, condition: string, scope: Scope): Branch {
  const value = keyword === 'else' ? { literal: 'true' } : evaluate(condition.replace(/\sthen$/, ''), scope);
  if (!value) return 'unsure';
  return (textOf(value, scope) === undefined) === (keyword === 'unless') ? 'taken' : 'skipped';
}

/** Follows one statement of a `<% … %>`. */
function follow(statement: string, branches: Branch[], scope: Scope): void {
  const [, keyword = '', rest = ''] = statement.match(/^(if|unless|elsif|else|end|case)\b\s*(.*)$/s) ?? [];
  const [, name, operator, code = ''] = statement.match(/^(\w+)\s*([+|&]*=(?!=)|<<|\.\w+!)(.*)$/s) ?? [];
  if (keyword === 'end') branches.pop();
  else if (keyword === 'elsif' || keyword === 'else') {
    const last = branches.pop();
    branches.push(last === 'skipped' ? branchOf(keyword, rest, scope) : last === 'unsure' ? last : 'over');
  } else if (keyword === 'if' || keyword === 'unless') branches.push(branchOf(keyword, rest, scope));
  else if (keyword === 'case' || /\bdo(?:\s*\|[^|]*\|)?$|(?:^|=\s*)(?:begin|def|if|case)\b/.test(statement))
    branches.push('unsure');
  if (name && !branches.some((branch) => branch === 'skipped' || branch === 'over')) {
    const isSure = !branches.includes('unsure') && operator === '=';
    scope.names.set(name, isSure ? evaluate(code, scope) : undefined);
  }
}

export function renderErb(source: string, scope: Scope): Rendered {
  // A value is worked out only when it is asked for, so that no other secret is looked up.
  const outputs: (() => Expression | undefined)[] = [];
  const branches: Branch[] = [];
  const unsureLines = new Set<number>();
  let [text, line] = ['', 1];
  const write = (part: string): void => {
    const isLeftOut = branches.some((branch) => branch === 'skipped' || branch === 'over');
    text += isLeftOut ? part.replace(/[^\n]/g, '') : part;
    for (const [index, row] of part.split('\n').entries()) {
      if (index > 0) line++;
      if (row.trim() && branches.includes('unsure')) unsureLines.add(line);
    }
  };
  const [first = '', ...pieces] = source.split('<%');
  write(first);
  for (const piece of pieces) {
    const end = piece.indexOf('%>');
    const code = piece.slice(0, Math.max(end, 0)).replace(/^-|-$/g, '');
    if (code.startsWith('=')) {
      const here = { ...scope, names: new Map(scope.names) };
      write(`WTENVERB${outputs.push(() => evaluate(code.slice(1), here)) - 1}X`);
    } else if (!code.startsWith('#'))
      for (const statement of code.split(/[\n;]/)) follow(statement.trim(), branches, scope);
    write(code.replace(/[^\n]/g, '') + piece.slice(end === -1 ? 0 : end + 2));
  }
  return {
    text,
    read(piece, at) {
      const values = [...piece.matchAll(STAND_IN)].map(([, index]) => outputs[Number(index)]?.());
      if (unsureLines.has(at) || values.includes(undefined)) return undefined;
      if (values.length === 1 && piece.replace(STAND_IN, '') === '') return values[0];
      return { literal: piece.replace(STAND_IN, () => textOf(values.shift() ?? {}, scope) ?? '') };
    },
  };
}
