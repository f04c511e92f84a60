package dev.ratelimit.bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.StringUtils;

/** How every measured JVM starts. A workload's words that begin with a dash are more options. */
final class Jvm {

  private Jvm() {}

  static List<String> optionsFor(Workload workload) {
    List<String> options = new ArrayList<>(List.of("-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch"));
    for (String word : StringUtils.tokenizeToStringArray(workload.words(), " ")) {
      if (word.startsWith("-")) {
        options.add(word);
      }
    }
    return options;
  }

  static ProcessBuilder running(Class<?> main, Workload workload) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(optionsFor(workload));
    command.addAll(
        List.of("-cp", System.getProperty("java.class.path"), main.getName(), workload.words()));
    return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
  }
}
