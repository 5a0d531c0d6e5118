// What the charts share: uPlot, at the size of its element and in the page's colours.

const FONT = "11px system-ui, sans-serif";
const DARK = matchMedia("(prefers-color-scheme: dark)");

/** uPlot calls this at each drawing, so a chart follows the system from light to dark. */
export function colour(name) {
  return () => getComputedStyle(document.body).getPropertyValue(`--${name}`);
}

function axis(options) {
  const grid = { stroke: colour("line"), width: 1 };
  return { font: FONT, stroke: colour("faint"), grid, ticks: { show: false }, gap: 4, ...options };
}

/** `marks` gives the ticks, as [value, words]. */
function ticksFrom(marks) {
  return {
    splits: () => marks().map(([value]) => value),
    filter: (_, splits) => splits,
    values: () => marks().map(([, words]) => words),
  };
}

/** Shares from 0 to 1 over time. */
export class Chart {
  #plot;
  #frame = { span: [0, 1], times: [], levels: [] };

  /** `options` are uPlot's own. */
  constructor(target, { series, ...options }) {
    const settings = {
      width: 0,
      height: 0,
      padding: [10, 4, 0, 0],
      legend: { show: false },
      scales: { x: { time: false, range: () => this.#frame.span }, y: { range: [0, 1] } },
      axes: [
        axis({ size: 18, align: 1, ...ticksFrom(() => this.#frame.times) }),
        axis({ size: 38, ...ticksFrom(() => this.#frame.levels) }),
      ],
      series: [{}, ...series],
      ...options,
    };
    this.#plot = new uPlot(settings, [[], ...series.map(() => [])], target);
    new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width > 0) this.#plot.setSize(contentRect);
    }).observe(target);
    DARK.addEventListener("change", () => this.#plot.redraw());
  }

  /** `columns` are the times, then each series. `frame` has their `span`, and each axis's ticks. */
  show(columns, frame) {
    this.#frame = frame;
    this.#plot.setData(columns);
  }
}
