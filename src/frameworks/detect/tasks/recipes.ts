/** A Makefile's target or a justfile's recipe. */
export interface Recipe {
  /** The recipes that run before it. */
  needs: string[];
  /** Each runs in a shell of its own. The file's variables are expanded. */
  lines: string[];
  /** Where they run, from the file's directory. */
  directory?: string | undefined;
  /** Whether those that it needs run all at once. */
  isParallel?: boolean;
}

/** In the file's order, so the first is the default. */
export type Recipes = Map<string, Recipe>;

/** One line of a recipe, ready for a shell. */
export interface RecipeLine {
  shell: string;
  directory: string | undefined;
  /** Its recipe's name. */
  label: string;
  /** Whether it must end before a later line starts. */
  isAwaited: boolean;
}

/** How a task file is read. */
export interface Reading {
  /** The command line's variables. */
  given: Record<string, string>;
  /** The environment of a command that is about to run. With it, both sides of each condition count, since either may run. */
  env?: Record<string, string | undefined> | undefined;
}

/** A value that the environment may override. Only for a port does that matter, so only there is it kept as shell. */
export const overridable = (name: string, value: string): string =>
  name.endsWith('PORT') ? `\${${name}:-${value}}` : value;

/** What puts the file's exported ports into a line's shell. */
export const exportsOf = (variables: [string, string][]): string =>
  variables.map(([name, value]) => (name.endsWith('PORT') ? `export ${name}=${value}; ` : '')).join('');

/** The recipe of that name, or else the first whose pattern, such as `db-%`, matches it. */
function recipeFor(recipes: Recipes, name: string): Recipe | undefined {
  const matches = ([target]: [string, Recipe]): boolean => {
    const [start = '', end] = target.split('%');
    return end !== undefined && name.startsWith(start) && name.endsWith(end);
  };
  return recipes.get(name) ?? [...recipes].find(matches)?.[1];
}

/** The lines that these recipes run, in order. */
export function linesOf(recipes: Recipes, names: string[], isParallel: boolean): RecipeLine[] {
  const seen = new Set<string>();
  const inOrder = (some: string[], atOnce: boolean, isAwaited: boolean): RecipeLine[] =>
    some.flatMap((name, index) => {
      const recipe = recipeFor(recipes, name);
      if (!recipe || seen.has(name)) return [];
      seen.add(name);
      const { needs, lines, directory } = recipe;
      const isStep = isAwaited || (!atOnce && index < some.length - 1);
      return [
        ...inOrder(needs, isParallel || recipe.isParallel === true, isStep || lines.length > 0),
        ...lines.map((shell, at) => ({
          shell,
          directory,
          label: name,
          isAwaited: !/&\s*$/.test(shell) && (isStep || at < lines.length - 1),
        })),
      ];
    });
  return inOrder(
    names.length > 0 ? names : [...recipes.keys()].filter((name) => !name.includes('%')).slice(0, 1),
    isParallel,
    false,
  );
}
