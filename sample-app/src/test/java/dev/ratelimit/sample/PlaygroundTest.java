package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.Poll;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** The home page in headless Chromium, in real time. */
class PlaygroundTest {

  private static final int LIMIT = 5;

  private static Instance app;
  private static ChromeDriver browser;

  @BeforeAll
  static void openThePage() {
    app = new Instance(Map.of());
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(onPath("chromium"))
            .addArguments(
                "--headless",
                "--window-size=1320,980",
                "--disable-gpu",
                "--disable-quic",
                "--disable-background-networking",
                "--disable-component-update");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    var driver = new ChromeDriverService.Builder().usingDriverExecutable(onPath("chromedriver"));
    browser = new ChromeDriver(driver.build(), options);
    browser.get(app.url("/"));
    awaitIdle();
    // Cold code would answer too late for the shapes' timing.
    for (WebElement name : browser.findElements(By.cssSelector("section h2"))) {
      app.get("/playground/" + name.getText() + "?run=warm-up");
    }
  }

  @AfterAll
  static void close() {
    browser.quit();
    app.close();
  }

  @Test
  void aBurstIsCutToTheLimitOrPaced() {
    play("burst", 12);

    for (String algorithm : List.of("sliding-window", "sliding-window-log", "anchored-window")) {
      assertThat(count(algorithm, "admitted")).as(algorithm).isEqualTo(LIMIT);
    }
    assertThat(count("leaky-bucket", "admitted")).isPositive();
    assertThat(count("leaky-bucket", "delayed")).isGreaterThanOrEqualTo(LIMIT - 1);
    assertThat(text("#sliding-window pre"))
        .contains("429", "X-RateLimit-Limit: 5", "X-RateLimit-Remaining: 0", "Retry-After");
  }

  @Test
  void onlyTheSlidingWindowHoldsAcrossABoundary() throws IOException {
    play("boundary", 12);
    Files.write(Path.of("target/playground.png"), browser.getScreenshotAs(OutputType.BYTES));

    assertThat(count("sliding-window", "admitted")).isEqualTo(LIMIT);
    assertThat(count("fixed-window", "admitted")).isBetween(LIMIT + 1, 2 * LIMIT);
  }

  @Test
  void steadyTrafficGetsANewQuotaEachWindow() {
    play("steady", 15);

    assertThat(count("sliding-window", "admitted")).isBetween(LIMIT + 1, 14);
  }

  @Test
  void thePageLoadsNothingFromElsewhere() {
    Object loaded =
        browser.executeScript("return performance.getEntriesByType('resource').map(r => r.name)");

    assertThat((List<?>) loaded)
        .isNotEmpty()
        .allSatisfy(url -> assertThat((String) url).startsWith(app.url("/")));
  }

  /** Plays a shape, and asserts that every algorithm's row shows every request. */
  private static void play(String shape, int requests) {
    browser.findElement(By.id(shape)).click();
    awaitIdle();

    assertThat(text("#status")).isEqualTo("Sent " + requests + " requests to each algorithm.");
    assertThat(browser.findElements(By.cssSelector("section .plot")))
        .hasSize(7)
        .allSatisfy(plot -> assertThat(plot.findElements(By.className("mark"))).hasSize(requests));
  }

  private static void awaitIdle() {
    Poll.until("the page is idle", browser.findElement(By.id("burst"))::isEnabled);
  }

  private static int count(String algorithm, String outcome) {
    return Integer.parseInt(text("#" + algorithm + " dd." + outcome));
  }

  private static String text(String selector) {
    return browser.findElement(By.cssSelector(selector)).getText();
  }

  /** Given no path, Selenium would download the program. */
  private static File onPath(String program) {
    return Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
        .map(directory -> new File(directory, program))
        .filter(File::canExecute)
        .findFirst()
        .orElseThrow(() -> new IllegalStateException(program + " is not on PATH"));
  }
}
