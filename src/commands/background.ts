import type { BackgroundJob } from '../system/background.ts';

export async function runBackgroundJob(job: BackgroundJob): Promise<void> {
  if (job.job === 'spares')
    return (await import('../features/dependencies/packages/spares.ts')).runSpareJob(job.request);
  const { reclaimForgotten } = await import('../worktree/reclaim/reclaim.ts');
  return reclaimForgotten(job.repositoryId, job.repositoryDir);
}
