export interface RollbackTarget {
  wave?: string | undefined;
  stack?: string | undefined;
}

/** The stacks that a rollback turns back, or why there are none. */
export function rollbackScope<Stack extends { name: string; root: string; wave: string; merged: boolean }>(
  stacks: Stack[],
  { wave, stack }: RollbackTarget,
  canTurnBack: (stack: Stack) => boolean,
): Stack[] | string {
  if (wave !== undefined && stack !== undefined) return 'Name a wave or a stack, not both.';
  const named = new Set(
    stacks.filter((each) => (stack ?? each.name) === each.name && (wave ?? each.wave) === each.wave),
  );
  if (named.size === 0) return `The campaign has no ${wave === undefined ? `stack ${stack}` : `wave ${wave}`}.`;
  // Reverting a merged root moves all of its stacks, so they turn back together.
  const mergedRoots = new Set([...named].filter(({ merged }) => merged).map(({ root }) => root));
  const scope = stacks.filter((each) => (named.has(each) || mergedRoots.has(each.root)) && canTurnBack(each));
  return scope.length > 0 ? scope : 'Nothing there is left to roll back.';
}
