import { reclaimForgotten } from '../../worktree/reclaim/reclaim.ts';

const { repositoryId, repositoryDir } = JSON.parse(process.argv[2] ?? '');
void reclaimForgotten(repositoryId, repositoryDir);
