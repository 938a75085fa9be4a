import { rmSync } from 'node:fs';
import type { BaseEffect, EffectKind } from '../../../journal/effect.ts';
import { isSameJson } from '../../../journal/journal.ts';
import { landingPath } from '../../../system/landing.ts';
import { installRedirect } from '../install.ts';
import { unhookEnvironments } from '../python-environments.ts';
import type { Table } from '../table.ts';
import { readTable, tablePath, withTableLock, writeTable } from '../table-file.ts';

export interface RedirectTableEffect extends BaseEffect {
  kind: 'redirect-table';
  table: Table;
}

export const redirectTable: EffectKind<RedirectTableEffect, null> = {
  livesIn: 'machine',

  async apply({ table }, { id }) {
    // A sandboxed `run` may be unable to write these.
    if (table.isOn) installRedirect(table.languages);
    await withTableLock(id, () => writeTable(id, { ...table, claimed: readTable(id)?.claimed }));
    return null;
  },

  inspect: ({ table }, _result, { id }) => isSameJson({ ...readTable(id), claimed: undefined }, table),

  revert: ({ effect }, { id, root, present }) =>
    withTableLock(id, () => {
      if (present) unhookEnvironments(root, effect.table.pythonProjects);
      for (const file of [landingPath(tablePath(id)), tablePath(id)]) rmSync(file, { force: true });
    }),
};
