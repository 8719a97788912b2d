const steps: (() => unknown)[] = [];

/** Runs `step` after the current test, newest first. */
export function cleanUp(step: () => unknown): void {
  steps.push(step);
}

export async function runCleanUps(): Promise<void> {
  const failures = [];
  for (let step = steps.pop(); step; step = steps.pop()) {
    try {
      await step();
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length) throw failures[0];
}
