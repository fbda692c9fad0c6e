// Which rows a scroll position shows.

export const ROW_HEIGHT = 28;
/** Browsers cap an element's height. Past this, each pixel of scrolling moves the rows by more than a pixel. */
const TALLEST = 8_000_000;

export class Scrolling {
  readonly height: number;
  private readonly pace: number;

  constructor(
    private readonly rows: number,
    /** The height in which rows are seen. */
    private readonly window: number,
  ) {
    this.height = Math.min(rows * ROW_HEIGHT, TALLEST);
    this.pace = this.height < TALLEST ? 1 : (rows * ROW_HEIGHT - window) / (TALLEST - window);
  }

  get screenful() {
    return Math.floor(this.window / ROW_HEIGHT);
  }

  /** The rows to draw, with a margin, and where the first of them goes. */
  drawn(scrollTop: number) {
    const [above, margin] = [scrollTop * this.pace, 10];
    const first = Math.max(Math.floor(above / ROW_HEIGHT) - margin, 0);
    const last = Math.min(Math.ceil((above + this.window) / ROW_HEIGHT) + margin, this.rows - 1);
    return { first, last, top: scrollTop + first * ROW_HEIGHT - above };
  }

  /** The nearest scroll position at which the row is seen. */
  revealing(row: number, scrollTop: number) {
    const least = Math.ceil(((row + 1) * ROW_HEIGHT - this.window) / this.pace);
    return Math.min(Math.max(scrollTop, least), Math.floor((row * ROW_HEIGHT) / this.pace));
  }
}
