import { runSpareJob } from '../../features/dependencies/packages/spares.ts';

void runSpareJob(JSON.parse(process.argv[2] ?? '').request);
