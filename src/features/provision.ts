import type { Applier } from '../journal/applier.ts';
import type { Summary } from '../journal/notes.ts';
import type { Plan } from '../journal/plan.ts';
import { mergePlans } from '../journal/plan.ts';
import { Scheduler } from '../journal/scheduler.ts';
import type { Listings } from '../worktree/listings.ts';
import { summarize } from './env/plan/summary.ts';
import type { Feature, Round } from './feature.ts';
import type { AllFacts } from './index.ts';
import { FEATURES } from './index.ts';
export type Start = Omit<Round, 'facts' | 'plans' | 'previous'>;

export interface Provisioned {
  round: Round;
  summary: Summary;
  /** Whether something that the worktree needs is not in place. */
  isUnfinished: boolean;
}

const everyFeature = (): [keyof AllFacts, Feature<unknown, unknown, unknown>][] =>
  Object.entries(FEATURES) as never;

/** With `known` facts, only the features that always do so look again. */
export async function look(start: Start & Pick<Round, 'previous'>, known?: AllFacts): Promise<Round> {
  const round = { ...start, facts: { ...known } as AllFacts, plans: [] };
  for (const [name, feature] of everyFeature())
    if (!known || feature.looksEveryRound)
      Object.assign(round.facts, { [name]: await feature.look?.(round) });
  return round;
}

function plan(round: Round): { plan: Plan; summary: Summary } {
  for (const [name, feature] of everyFeature()) round.plans.push(feature.plan(round.facts[name], round));
  const merged = mergePlans(round.plans);
  const summary = summarize(round, merged.resources);
  return { plan: { ...merged, tasks: [...merged.tasks, { name: 'summary', notes: { summary } }] }, summary };
}

/**
 * Looks, plans and applies, in as many rounds as it takes: env values need the ports, and Compose needs the env
 * files. A fault in the config or the files shows in the first plan, before `begin` and before any change.
 */
export async function provision(
  start: Start,
  applier: Applier,
  hooks: { begin?(first: Plan): Promise<void>; listAgain(): Promise<Listings> },
): Promise<Provisioned> {
  const scheduler = new Scheduler(applier, start.request.isTrusted);
  let round = await look(start);
  try {
    for (let isFirst = true; ; isFirst = false) {
      const planned = plan(round);
      if (isFirst) await hooks.begin?.(planned.plan);
      const news = await scheduler.apply(planned.plan);
      if (news.length === 0) {
        for (const [name, { review }] of everyFeature())
          applier.warnings.push(...((await review?.(round.facts[name], round)) ?? []));
        return { round, summary: planned.summary, isUnfinished: scheduler.isUnfinished };
      }
      const previous = { round, news: news.map(({ name }) => name) };
      round = news.some(({ informsPlan }) => informsPlan === 'files')
        ? await look({ ...start, previous, listings: await hooks.listAgain() })
        : await look({ ...round, previous }, round.facts);
    }
  } finally {
    await scheduler.drain();
  }
}
