import { json } from 'node:stream/consumers';
import { type KeeperJob, keep } from '../../features/started/keeper.ts';

void json(process.stdin)
  .then((job) => keep(job as KeeperJob))
  .finally(() => process.exit());
