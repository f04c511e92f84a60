package dev.ratelimit.bench;

import java.util.Locale;

/** Prints results as Markdown, a row as soon as it is known. */
final class Table {

  private Table() {}

  static void heading(String title, String... columns) {
    System.out.printf("%n### %s%n%n", title);
    row(columns);
    System.out.println("|" + "---|".repeat(columns.length));
  }

  static void row(String... cells) {
    System.out.println("| " + String.join(" | ", cells) + " |");
  }

  static String rate(double perSecond) {
    return perSecond >= 1e6 ? number(perSecond / 1e6) + " M" : number(perSecond / 1e3) + " k";
  }

  /** About three significant digits. */
  static String number(double value) {
    return String.format(Locale.ROOT, value >= 100 ? "%.0f" : value >= 10 ? "%.1f" : "%.2f", value);
  }
}
