import { exportsOf, overridable, type Reading, type Recipe, type Recipes } from './recipes.ts';

const ASSIGNMENT = /^(?:override +)?(export +)?([\w.-]+)\s*(\?|\+|:{0,3})=\s*(.*)$/;
const RULE = /^([^:=#]+)::?([^;=]*)(?:;(.*))?$/;
/** Variables that refer to one another can double a text at each step. */
const MAX_LENGTH = 4096;

const wordsOf = (text: string): string[] => text.match(/[^\s|]+/g) ?? [];

/** The lines that count. Only make could tell whether a condition holds, so it is taken to. */
function activeLines(text: string, withElse: boolean): string[] {
  const skipping: boolean[] = [];
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/\\\n[ \t]*/g, ' ')
    .split('\n')
    .filter((line) => {
      const word = line.match(/^ *(ifn?eq|ifn?def|define|else|endif|endef)\b(?!:)/)?.[1];
      if (word?.startsWith('end')) skipping.pop();
      else if (word === 'else') skipping.splice(-1, 1, !withElse);
      else if (word) skipping.push(word === 'define');
      return !word && !skipping.includes(true);
    });
}

/** Gives a function that turns make's text into the shell's. An unknown variable comes from the environment. */
function expander(variables: Map<string, string>): (text: string) => string {
  const known = new Map<string, string>();
  const lookUp = (name: string): string => {
    const value = variables.get(name);
    // The first entry is for a variable that refers to itself.
    if (value !== undefined && !known.has(name)) known.set(name, '').set(name, expand(value));
    return known.get(name) ?? `\${${name}}`;
  };
  const expand = (text: string): string =>
    text
      .replace(/\$(?:\$|\(([\w.-]+)\)|\{([\w.-]+)\})/g, (_whole, round, curly) =>
        (round ?? curly) ? lookUp(round ?? curly) : '$',
      )
      .slice(0, MAX_LENGTH);
  return expand;
}

/** Reads as much of make as recipes that start servers use. */
export function readMakefile(text: string, { given, env }: Reading): Recipes {
  const inherited = Object.entries(env ?? {}).map(
    ([name, value = '']) => [name, value.replaceAll('$', '$$$$')] as const,
  );
  const variables = new Map([...inherited, ...Object.entries({ MAKE: 'make', CURDIR: '.', PWD: '.' })]);
  const exported = new Set<string>();
  const recipes: Recipes = new Map();
  let current: Recipe[] = [];

  for (const line of activeLines(text, env !== undefined)) {
    if (line.startsWith('\t') && current.length > 0) {
      const command = line.replace(/^[\s@+-]+/, '').trimEnd();
      if (command && !command.startsWith('#')) for (const { lines } of current) lines.push(command);
      continue;
    }
    const code = line.replace(/#.*/, '').trim();
    const [, isExported, name, operator, value = ''] = code.match(ASSIGNMENT) ?? [];
    const [, targets, needs = '', inline] = (!name && code.match(RULE)) || [];
    if (name) {
      const earlier = variables.get(name);
      if (operator === '+') variables.set(name, `${earlier ?? ''} ${value}`.trim());
      else if (operator !== '?') variables.set(name, value);
      else
        variables.set(name, earlier ?? overridable(name, value).replace(/^\$\{\w+:-/, (lead) => `$${lead}`));
      if (isExported) exported.add(name);
      current = [];
    } else if (targets) {
      current = wordsOf(targets).map((target) => {
        const recipe = recipes.get(target) ?? { needs: [], lines: [] };
        recipe.needs.push(needs);
        if (inline?.trim()) recipe.lines.push(inline.replace(/^[\s@+-]+/, ''));
        recipes.set(target, recipe);
        return recipe;
      });
    }
  }

  const expand = expander(new Map([...variables, ...Object.entries(given)]));
  const lead = exportsOf([...exported].map((name) => [name, expand(`$(${name})`)]));
  const finished = ({ needs, lines }: Recipe): Recipe => ({
    needs: wordsOf(expand(needs.join(' '))),
    lines: (recipes.has('.ONESHELL') && lines.length > 0 ? [lines.join('\n')] : lines).map(
      (line) => lead + expand(line),
    ),
    isParallel: /(?:^| )(?:-j|--jobs)/.test(variables.get('MAKEFLAGS') ?? ''),
  });
  const goal = variables.get('.DEFAULT_GOAL');
  return new Map(
    [...recipes]
      .filter(([name]) => !name.startsWith('.'))
      .sort(([a], [b]) => Number(b === goal) - Number(a === goal))
      .flatMap(([names, recipe]) => wordsOf(expand(names)).map((name) => [name, finished(recipe)] as const)),
  );
}
