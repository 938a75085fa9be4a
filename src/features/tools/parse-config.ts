// The package's main file is a UMD build, whose `require` calls a bundler cannot follow.
import { type ParseError, parse } from 'jsonc-parser/lib/esm/main.js';

/** A TOML or JSON file's value, or the line at which it stops making sense. */
export async function parseConfig(
  file: string,
  text: string,
): Promise<{ value?: unknown; faultyLine?: number }> {
  if (file.endsWith('.toml')) {
    const { getStaticTOMLValue, parseTOML } = await import('toml-eslint-parser');
    try {
      return { value: getStaticTOMLValue(parseTOML(text)) };
    } catch (error) {
      return { faultyLine: (error as { lineNumber?: number }).lineNumber ?? 1 };
    }
  }
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true });
  return errors[0] ? { faultyLine: text.slice(0, errors[0].offset).split('\n').length } : { value };
}
