export interface WorktreeView {
  id: string;
  seat_id: string;
  handle: string;
  thread_id: string;
  thread_topic: string;
  /** False once its seat or thread is gone. Its work can still be seen, merged or discarded, but not handed back. */
  has_seat: boolean;
  /**
   * Only an `open` one has a folder and a branch; `removed` had nothing to merge. The seat's next turn opens it
   * again, from the base as it is then.
   */
  status: "open" | "merged" | "discarded" | "removed";
  repository: string;
  path: string;
  branch: string;
  /** The branch that it merges into; null for whatever `repository` has checked out. */
  base: string | null;
  /** The files in which a merge has met a conflict that is not yet resolved. */
  conflicts: string[];
  created_at: string;
}

export interface ChangedFile {
  /** From the top of the repository. */
  path: string;
  old_path: string | null;
  status: "added" | "modified" | "deleted" | "renamed";
  /** Binary, or too large to compare. */
  binary: boolean;
  additions: number;
  deletions: number;
  /** Unified hunks, from the first `@@`. Null if it did not fit: ask for this `path` alone. */
  patch: string | null;
  /** `patch` is only the start. */
  truncated: boolean;
}

/** All that differs from the base: committed, uncommitted and untracked. */
export interface Changes {
  files: ChangedFile[];
  /** These three count the files beyond the list's limit too. */
  total_files: number;
  additions: number;
  deletions: number;
  /** Ignored files, and those of other repositories. Merge cannot take them, and so leaves the worktree open. */
  left_out: string[];
}

export interface Merged extends WorktreeView {
  /** What the base points at now. */
  commit: string;
}

declare module "../../bus/events.ts" {
  interface EventMap {
    "worktree.changed": WorktreeView;
  }
}
