// Whose figures are shown. It is always one track, and never changes while that face is in view.

// A face is often lost for a moment, as when somebody passes in front of it.
const PATIENCE_S = 5;

export class Choice {
  track = null;
  /** Whether the user chose the track. Then nothing but the user changes it. */
  isPinned = false;
  #seenAtS = -Infinity;

  /** Pressing the pinned face again lets the page choose once more. */
  toggle(track) {
    this.isPinned = !(this.isPinned && track === this.track);
    this.track = track;
  }

  /** A newcomer has turned out to be somebody known. It is the same face under its old number. */
  merge(newcomer, known) {
    if (this.track === newcomer) this.track = known;
  }

  /** Takes each frame's people, largest first. */
  update(people, nowS) {
    if (this.faceAmong(people)) {
      this.#seenAtS = nowS;
      return;
    }
    const isOverdue = nowS - this.#seenAtS > PATIENCE_S;
    if (!this.isPinned && isOverdue && people.length > 0) {
      this.track = people[0].track;
      this.#seenAtS = nowS;
    }
  }

  faceAmong(people) {
    return people.find((face) => face.track === this.track);
  }
}
