import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const SLOW_FILE =
  /\/(install\/(proof|reuse)|crash[\w-]*|races|faults|hazards|new|installed|rails)\.test\.ts$/;

/** Without an earlier run's times Vitest goes by file size, and a short, slow file would run alone at the end. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => (SLOW_FILE.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/build.ts',
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // More than two cores need, because tests also wait: for servers, time-outs and background jobs.
    maxWorkers: 4,
    sequence: { sequencer: SlowFirst },
  },
});
