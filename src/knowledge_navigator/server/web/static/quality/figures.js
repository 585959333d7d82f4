// A run's figures and names in words.

import { count, duration, joined, moment, score } from "../common/format.js";

export const figure = (value, metric) => (metric.isTime && value !== null ? duration(value) : score(value));

export const interval = ({ value, low, high }, metric) =>
  value === null ? "" : `${figure(low, metric)} to ${figure(high, metric)}`;

export const runOptions = (runs) =>
  runs.map((run) => [
    run.id,
    joined(
      moment(run.started_at),
      count(run.questions, "question"),
      run.variants.length > 2 ? count(run.variants.length, "variant") : run.variants.join(", "),
      !run.finished && "unfinished",
    ),
  ]);
