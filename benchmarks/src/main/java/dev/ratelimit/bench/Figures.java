package dev.ratelimit.bench;

import java.util.List;
import java.util.function.ToDoubleFunction;

/** One turn. Times are in microseconds, and all but the rate are per decision. */
record Figures(double perSecond, double p50, double p99, double bytes, double redisMicros) {

  /** Each figure's own median. */
  static Figures medianOf(List<Figures> all) {
    return new Figures(
        median(all, Figures::perSecond),
        median(all, Figures::p50),
        median(all, Figures::p99),
        median(all, Figures::bytes),
        median(all, Figures::redisMicros));
  }

  private static double median(List<Figures> all, ToDoubleFunction<Figures> figure) {
    return all.stream().mapToDouble(figure).sorted().toArray()[all.size() / 2];
  }

  static Figures ofRate(double perSecond) {
    return new Figures(perSecond, 0, 0, 0, 0);
  }
}
