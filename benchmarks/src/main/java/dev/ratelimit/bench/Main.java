package dev.ratelimit.bench;

import dev.ratelimit.testsupport.RedisProcess;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Runs the rows whose titles match any argument as a regular expression; with none, all. */
public final class Main {

  private Main() {}

  public static void main(String[] args) throws Exception {
    Predicate<String> wanted = Pattern.compile("(?i)" + String.join("|", args)).asPredicate();
    System.out.printf(
        "%d cores, Java %s%n", Runtime.getRuntime().availableProcessors(), Runtime.version());
    try (RedisProcess redis = RedisProcess.start()) {
      var runner = new JmhRunner(redis);
      new Targets(runner, wanted).run();
      new Footprint(redis, wanted).run();
      new OverHttp(redis, wanted).run();
      new Survey(runner, redis, wanted).run();
    }
  }
}
