import type { RemoteChange } from '../../domain/plan/read-plan.js';
import type { ReturnPath } from '../../domain/return-path.js';
import { type Dossier, effectiveApplies, lastUpgradePlan } from './dossier.js';

/** What the campaign did to a stack, and what a rollback can do about it. */
export interface Footprint {
  stack: string;
  applied: boolean;
  returnPath: ReturnPath | null;
  /** `baseline`: nothing was applied, so the old toolchain only has to plan as it did. */
  wayBack: 'baseline' | 'inverse-plan' | 'restore' | 'none' | 'unknown';
  remoteChanges: RemoteChange[];
  /** Deleted or replaced objects. A rollback can make new ones in their place, never the same ones. */
  lost: string[];
}

const WAY_BACK = { open: 'inverse-plan', restore: 'restore', none: 'none', unknown: 'unknown' } as const;

export function footprintOf(dossier: Dossier): Footprint {
  const applies = effectiveApplies(dossier).filter(({ direction }) => direction === 'forward');
  const remoteChanges = applies.flatMap((apply) => apply.remoteChanges);
  const returnPath = dossier.returnPathAfter ?? lastUpgradePlan(dossier)?.returnPath ?? null;
  return {
    stack: dossier.stack,
    applied: applies.length > 0,
    returnPath,
    wayBack: applies.length === 0 ? 'baseline' : WAY_BACK[returnPath ?? 'unknown'],
    remoteChanges,
    lost: remoteChanges
      .filter(({ action }) => action === 'delete' || action === 'replace')
      .map(({ address }) => address),
  };
}
