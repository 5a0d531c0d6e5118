// An hour, a day or a week in the browser's time zone, where a day may have 23 or 25 hours.

import { clockWords, dayWords } from "./words.js";

const HOUR_MS = 3_600_000;
const QUARTER_MS = HOUR_MS / 4;
const WEEK_DAYS = 7;
const HOUR_OF_DAY = new Intl.DateTimeFormat([], { hour: "numeric" });
const WEEKDAY = new Intl.DateTimeFormat([], { weekday: "short" });
const DATE = new Intl.DateTimeFormat([], { day: "numeric", month: "short" });

function inDays(date, days, hour = 0) {
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + days, hour);
}

function startOfHour(date) {
  const intoHourMs = 1000 * (60 * date.getMinutes() + date.getSeconds()) + date.getMilliseconds();
  return date.getTime() - intoHourMs;
}

/** Each length has the width of a bar, the length that a bar opens, and its own calendar. */
const LENGTHS = {
  hour: {
    stepS: 60,
    part: null,
    bounds: (date) => [new Date(startOfHour(date)), new Date(startOfHour(date) + HOUR_MS)],
    ticks: (start) => [0, 1, 2, 3].map((quarters) => new Date(+start + quarters * QUARTER_MS)),
    tickWords: clockWords,
    name: (start, end) => `${dayWords(start)}, ${clockWords(start)} to ${clockWords(end)}`,
  },
  day: {
    stepS: 900,
    part: "hour",
    bounds: (date) => [inDays(date, 0), inDays(date, 1)],
    ticks: (start) => [0, 4, 8, 12, 16, 20].map((hour) => inDays(start, 0, hour)),
    tickWords: HOUR_OF_DAY.format,
    name: dayWords,
  },
  week: {
    stepS: 7200,
    part: "day",
    bounds: (date) => [inDays(date, 1 - WEEK_DAYS), inDays(date, 1)],
    ticks: (start) => Array.from({ length: WEEK_DAYS }, (_, day) => inDays(start, day)),
    tickWords: WEEKDAY.format,
    name: (start, end) => DATE.formatRange(start, inDays(end, -1)),
  },
};

export class Period {
  #date;
  #calendar;

  /** The hour or the day that holds `date`, or the week that ends with that day. */
  constructor(length, date) {
    this.length = length;
    this.#date = date;
    this.#calendar = LENGTHS[length];
    this.stepS = this.#calendar.stepS;
    this.part = this.#calendar.part;
    [this.start, this.end] = this.#calendar.bounds(date);
    this.startS = this.start / 1000;
    this.endS = this.end / 1000;
  }

  /** From the parts of an address. With no time, it is the present, and moves on with it. */
  static from([length, timeS]) {
    const date = new Date(1000 * Number(timeS));
    const isPast = date > 0 && date < Date.now();
    return new Period(Object.hasOwn(LENGTHS, length) ? length : "day", isPast ? date : new Date());
  }

  get address() {
    const view = `#history/${this.length}`;
    return this.isPresent ? view : `${view}/${Math.floor(this.#date / 1000)}`;
  }

  get isPresent() {
    return this.end > Date.now();
  }

  get name() {
    return this.#calendar.name(this.start, this.end);
  }

  get marks() {
    const { ticks, tickWords } = this.#calendar;
    return ticks(this.start).map((tick) => [tick / 1000, tickWords(tick)]);
  }

  earlier() {
    return new Period(this.length, new Date(this.start - 1));
  }

  later() {
    const daysAhead = this.length === "week" ? WEEK_DAYS - 1 : 0;
    return new Period(this.length, daysAhead ? inDays(this.end, daysAhead) : this.end);
  }

  withLength(length) {
    return new Period(length, this.#date);
  }
}
