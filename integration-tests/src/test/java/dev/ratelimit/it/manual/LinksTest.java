package dev.ratelimit.it.manual;

import static dev.ratelimit.it.ManualPage.ROOT;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Follows the manual's links. */
class LinksTest {

  private static final Pattern LINK = Pattern.compile("]\\(([\\w./-]*)(?:#([\\w-]+))?\\)");

  private static List<Path> docs() throws IOException {
    try (Stream<Path> files = Files.list(ROOT.resolve("docs"))) {
      return files.filter(file -> file.toString().endsWith(".md")).toList();
    }
  }

  @Test
  void eachLeadsToAFileAndToAHeadingInIt() throws IOException {
    List<Path> pages = new ArrayList<>(docs());
    Stream.of("README.md", "CHANGELOG.md", "sample-app/README.md")
        .forEach(page -> pages.add(ROOT.resolve(page)));
    List<String> broken = new ArrayList<>();
    int followed = 0;
    for (Path page : pages) {
      for (MatchResult link : LINK.matcher(Files.readString(page)).results().toList()) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        followed++;
        if (!Files.exists(target)
            || (link.group(2) != null && !anchorsOf(target).contains(link.group(2)))) {
          broken.add(page + " " + link.group());
        }
      }
    }
    assertThat(followed).isGreaterThan(pages.size());
    assertThat(broken).isEmpty();
  }

  @Test
  void theReadmeListsEveryPage() throws IOException {
    assertThat(Files.readString(ROOT.resolve("README.md")).split("## Manual", -1)[1])
        .contains(docs().stream().map(page -> "(docs/" + page.getFileName() + ")").toList());
  }

  /** As GitHub forms them. */
  private static List<String> anchorsOf(Path page) throws IOException {
    return Files.readAllLines(page).stream()
        .filter(line -> line.matches("#+ .*"))
        .map(
            line -> line.replaceAll("^#+ |[^\\w -]", "").replace(' ', '-').toLowerCase(Locale.ROOT))
        .toList();
  }
}
