import { cpus } from 'node:os';

/** Measurements by name. */
export class Samples {
  readonly values = new Map<string, number[]>();

  add(name: string, value: number): void {
    this.values.set(name, [...(this.values.get(name) ?? []), value]);
  }

  async time<T>(name: string, work: () => Promise<T>): Promise<T> {
    const began = performance.now();
    const result = await work();
    this.add(name, performance.now() - began);
    return result;
  }

  median(name: string): number | undefined {
    const sorted = this.values.get(name)?.toSorted((a, b) => a - b);
    return sorted && (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  }

  rows(): string[][] {
    return [...this.values].map(([name, values]) => [
      name,
      (this.median(name) ?? 0).toFixed(0),
      `${Math.min(...values).toFixed(0)}-${Math.max(...values).toFixed(0)}`,
      String(values.length),
    ]);
  }
}

/** Prints a Markdown table. */
export function printTable(header: string[], rows: string[][]): void {
  const widths = header.map((title, column) =>
    Math.max(title.length, ...rows.map((row) => row[column].length)),
  );
  const lines = [header, widths.map((width) => '-'.repeat(width)), ...rows].map(
    (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`,
  );
  console.log(`\n${lines.join('\n')}`);
}

export function printMachine(): void {
  console.log(`${cpus().length} x ${cpus()[0]?.model}, ${process.platform}, Node ${process.version}`);
}

/** The names that a comma-separated flag picks; all of them without the flag. */
export function pick(flag: string | undefined, names: string[]): string[] {
  const picked = flag?.split(',') ?? names;
  const unknown = picked.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new Error(`There is no case "${unknown}". Choose from: ${names.join(', ')}`);
  return picked;
}
