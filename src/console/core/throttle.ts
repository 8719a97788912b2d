/** Runs `work` at once, and then at most every `ms` for as long as it is asked for. */
export function throttle(ms: number, work: () => void): () => void {
  let isResting = false;
  let isWanted = false;
  return function ask(): void {
    isWanted = isResting;
    if (isResting) return;
    isResting = true;
    setTimeout(() => {
      isResting = false;
      if (isWanted) ask();
    }, ms);
    work();
  };
}
