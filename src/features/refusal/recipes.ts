// Enough of make's and just's syntax to tell which commands a target runs. Every branch of a conditional counts.

const ASSIGNMENT = /^(?:(?:export|override) +)*([\w.-]+)\s*(\?|\+|:{0,3})=\s*(.*)/;
const RULE = /^@?([^\s#:][^:#]*)::?(?!=)([^;#]*)(?:;(.*))?/;
const REFERENCE = /\$\$|\$[({]([\w.-]+)[)}]|\{\{ *([\w-]+) *\}\}/g;
const MAX_EXPANSIONS = 10_000;

interface Rule {
  needs: string[];
  lines: string[];
}

/** The recipe lines that these arguments run, with variables filled in. */
export function recipesOf(text: string, operands: string[], env: NodeJS.ProcessEnv): string[] {
  const variables = new Map(Object.entries({ ...env, MAKE: 'make' }));
  const rules = new Map<string, Rule>();
  let expansions = 0;
  const expand = (value: string, open: string[] = []): string =>
    value.replace(REFERENCE, (whole, inMake, inJust) => {
      const name = inMake ?? inJust;
      if (whole === '$$') return '$';
      if (open.includes(name) || ++expansions > MAX_EXPANSIONS) return '';
      return expand(variables.get(name) ?? '', [...open, name]);
    });

  let current: Rule[] = [];
  for (const line of text
    .replace(/\r/g, '')
    .replace(/\\\n\s*/g, ' ')
    .split('\n')) {
    const isIndented = /^\s/.test(line) && current.length > 0;
    const [, name, operator, value = ''] = isIndented ? [] : (line.trim().match(ASSIGNMENT) ?? []);
    const [, targets, needs = '', inline] = line.match(RULE) ?? [];
    if (isIndented) for (const rule of current) rule.lines.push(line);
    else if (name) {
      const earlier = variables.get(name);
      const plain = operator?.startsWith(':') ? expand(value.replace(/^(["'])([^"']*)\1$/, '$2')) : value;
      if (operator !== '?' || earlier === undefined)
        variables.set(name, operator === '+' ? `${earlier ?? ''} ${plain}` : plain);
      current = [];
    } else if (targets) {
      current = expand(targets)
        .trim()
        .split(/\s+/)
        .map((target) => {
          const rule = rules.get(target) ?? { needs: [], lines: [] };
          rule.needs.push(...expand(needs).split(/[\s()]+/));
          rule.lines.push(inline ?? '');
          rules.set(target, rule);
          return rule;
        });
    }
  }

  for (const [, name = '', value = ''] of operands.map((word) => word.match(/^(\w+)=(.*)/s) ?? []))
    variables.set(name, value);
  const named = operands.filter((word) => !/=|^\d+$/.test(word));
  const first = variables.get('.DEFAULT_GOAL') ?? [...rules.keys()].find((target) => !/^\.|%/.test(target));
  const goals = new Set(named.length > 0 ? named : [first?.trim() ?? '']);
  const ruleFor = (goal: string): Rule | undefined =>
    rules.get(goal) ??
    [...rules].find(
      ([target]) =>
        target.includes('%') &&
        goal !== '' &&
        goal.startsWith(target.split('%')[0] ?? '') &&
        goal.endsWith(target.split('%')[1] ?? ''),
    )?.[1];
  for (const goal of goals) for (const need of ruleFor(goal)?.needs ?? []) goals.add(need);
  return [...goals]
    .flatMap((goal) => ruleFor(goal)?.lines ?? [])
    .map((line) => expand(line).replace(/^[\s@+-]+/, ''));
}
