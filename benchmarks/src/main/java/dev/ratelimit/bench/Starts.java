package dev.ratelimit.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** One contestant's median turn in each fresh JVM, since one JVM may differ much from the next. */
record Starts(List<Figures> each) {

  Starts() {
    this(new ArrayList<>());
  }

  void add(List<Figures> turns) {
    each.add(Figures.medianOf(turns));
  }

  Figures median() {
    return Figures.medianOf(each);
  }

  String rate() {
    return withSpread(each.stream().mapToDouble(Figures::perSecond), Table::rate);
  }

  /** Start by start, since those of the same number took turns. */
  String times(Starts peer) {
    return withSpread(
        IntStream.range(0, each.size())
            .mapToDouble(i -> each.get(i).perSecond() / peer.each.get(i).perSecond()),
        Table::number);
  }

  private static String withSpread(DoubleStream values, DoubleFunction<String> format) {
    List<String> sorted = values.sorted().mapToObj(format).toList();
    String median = sorted.get(sorted.size() / 2);
    return sorted.size() == 1
        ? median
        : "%s (%s to %s)".formatted(median, sorted.get(0), sorted.get(sorted.size() - 1));
  }
}
