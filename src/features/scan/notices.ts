import type { Detailed, MaybeDetailed, Wording } from '../../shared/notices.ts';

const OR_AGREE = 'or agree with a `wt-env: shared` comment on the line';

/** `detail` is the variable that the code reads first, if it does. */
const remedy = ({ detail }: MaybeDetailed): string =>
  detail ? `set ${detail} in the main checkout's .env` : 'read it from a variable that .env sets';

export const notices = {
  shared: {
    'address-in-code': (notice: MaybeDetailed) =>
      `a fixed address, which leads to the main checkout's server; ${remedy(notice)}, ${OR_AGREE}`,
    'service-in-code': () =>
      'a port on which wt-env knows no server of this project, so all checkouts use the same one; to agree, set the port to `shared` under `ports:` in worktree.env.yaml',
    'database-url-in-code': (notice: MaybeDetailed) =>
      `a database whose URL is in a tracked file; for a clone, ${remedy(notice)}, ${OR_AGREE}`,
  },
  warnings: {
    'scan-stopped': ({ subject, detail }: Detailed) =>
      `The search for local addresses stopped after ${detail}, in ${subject}, so more may be shared.`,
    'not-scanned': ({ subject, detail }: Detailed) =>
      `${subject} may name a local address, but wt-env does not search ${detail}.`,
  },
} satisfies Wording;
