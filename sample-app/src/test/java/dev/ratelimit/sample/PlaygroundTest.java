package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.Browser;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.Ports;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;

/** The home page in headless Chromium, in real time. */
class PlaygroundTest {

  private static final int LIMIT = 5;

  private static final String LAYOUT_FAULTS =
      """
      const cutOff = [...document.querySelectorAll('h2, .plot, .counts, pre, button, #axis > *, .quota, td')]
        .filter(each => each.getBoundingClientRect().right > document.documentElement.clientWidth
          || each.scrollWidth > each.clientWidth + 6);
      const overprinted = [...document.querySelectorAll('#axis > * + *')].filter(label =>
        label.getBoundingClientRect().left < label.previousSibling.getBoundingClientRect().right);
      return [...cutOff, ...overprinted].map(each => each.outerHTML);
      """;
  private static final Faults FAULTS = new Faults();

  private static Instance app;
  private static ChromeDriver browser;

  @BeforeAll
  static void openThePage() {
    app = new Instance(Map.of("faults", FAULTS));
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(Browser.program())
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--disable-background-networking",
                "--disable-component-update");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    var driver = new ChromeDriverService.Builder();
    Browser.driver().ifPresent(driver::usingDriverExecutable);
    browser = new ChromeDriver(driver.build(), options);
    open(app);
    // Cold code would answer too late for the shapes' timing.
    for (WebElement name : browser.findElements(By.cssSelector("section h2"))) {
      app.get("/playground/" + name.getText() + "?run=warm-up");
    }
  }

  @BeforeEach
  void startAfresh() {
    resize(1320, 900);
    open(app);
  }

  @AfterAll
  static void close() {
    browser.quit();
    app.close();
  }

  @Test
  void aBurstIsCutOrPacedAndEachMarkShowsItsResponse() throws IOException {
    play("burst", 12);

    for (String algorithm : List.of("sliding-window", "sliding-window-log", "anchored-window")) {
      assertThat(count(algorithm, "admitted")).as(algorithm).isEqualTo(LIMIT);
    }
    assertThat(count("leaky-bucket", "admitted")).isPositive();
    assertThat(count("leaky-bucket", "delayed")).isGreaterThanOrEqualTo(LIMIT - 1);
    assertThat(text("#sliding-window pre"))
        .contains("429", "X-RateLimit-Limit: 5", "X-RateLimit-Remaining: 0", "Retry-After");

    resize(390, 844);
    WebElement mark = browser.findElement(By.cssSelector("#sliding-window .mark.admitted"));
    new Actions(browser).moveToElement(mark, -6, 9).click().perform();
    assertThat(text("#sliding-window pre")).contains("HTTP 204", "X-RateLimit-Remaining");
    screenshot("playground-tapped");

    new Actions(browser).sendKeys(Keys.TAB.toString().repeat(11)).perform();
    assertThat(text("#sliding-window pre")).contains("HTTP 429", "Retry-After");
  }

  @Test
  void aNewRunCancelsAndClearsTheOld() {
    FAULTS.failNext.set(true);
    click("steady");
    awaitEnd();
    assertThat(text("#status")).isEqualTo("The server answered 500. This run is incomplete.");

    click("steady");
    awaitMarks();
    browser.findElement(By.id("burst")).sendKeys(Keys.ENTER);
    new Actions(browser).sendKeys(Keys.ENTER).perform();

    assertEveryRowShows(12);
    assertThat(browser.switchTo().activeElement().getDomAttribute("id")).isEqualTo("burst");
  }

  @Test
  void saysWhenTheServerHangsAndPutsLateMarksWhereTheyArrived() {
    FAULTS.resumed = new CompletableFuture<>();
    click("burst");
    try {
      Poll.until("the page tells of it", () -> text("#silent").contains("incomplete"));
    } finally {
      FAULTS.resumed.complete(true);
    }
    assertEveryRowShows(12);

    assertThat(text("#silent")).isEmpty();
    assertThat(text("#status")).contains("The timing was off");
    // The last request is planned for 1300 ms, and the notice takes 1200 ms after the first.
    assertThat(
            script(
                "return [...document.querySelectorAll('#sliding-window .mark')]"
                    + ".some(mark => mark.style.getPropertyValue('--time') > 1400)"))
        .isEqualTo(true);
  }

  @Test
  void saysWhenRedisIsDownAndWhenTheServerStops() throws IOException {
    assertThat(text("#store-down")).isEmpty();

    try (Instance cutOff = Instance.onRedis(Ports.LOOPBACK, Ports.free(), Map.of())) {
      open(cutOff);
      assertThat(text("#store-down")).startsWith("Redis is down");
      click("steady");
      awaitMarks();
    }
    awaitEnd();
    screenshot("playground-stopped");

    assertThat(text("#store-down")).startsWith("Redis is down");
    assertThat(text("#status")).endsWith("This run is incomplete.");
    click("burst");
    awaitEnd();
    assertThat(text("#status")).startsWith("The server cannot be reached.");
  }

  @Test
  void explainsItselfAndLinksToTheOtherPages() {
    assertThat(browser.findElements(By.cssSelector("#shapes button small"))).hasSize(3);
    assertThat(text("#token-bucket p")).contains("can pass the limit");
    assertThat(browser.findElements(By.cssSelector("nav a")))
        .hasSizeGreaterThanOrEqualTo(3)
        .allSatisfy(
            link ->
                assertThat(
                        app.get("/" + link.getDomAttribute("href"), Instance.as("pro"))
                            .statusCode())
                    .isEqualTo(200));
  }

  @Test
  void onlyTheSlidingWindowHoldsAcrossABoundary() throws IOException {
    play("boundary", 12);
    screenshot("playground");

    assertThat(count("sliding-window", "admitted")).isEqualTo(LIMIT);
    assertThat(count("fixed-window", "admitted")).isBetween(LIMIT + 1, 2 * LIMIT);
  }

  @Test
  void steadyTrafficGetsANewQuotaEachWindowAndIsReadableAtEveryWidth() throws IOException {
    play("steady", 15);

    assertThat(count("sliding-window", "admitted")).isBetween(LIMIT + 1, 14);
    browser.findElement(By.cssSelector("#token-bucket .mark")).sendKeys(Keys.ENTER);
    for (int width : new int[] {320, 390, 800, 1024, 1200}) {
      resize(width, 900);
      screenshot("playground-" + width);
      assertThat(script(LAYOUT_FAULTS)).as("at %d px", width).isEqualTo(List.of());
    }
  }

  @Test
  void theMeteredViewShowsPlacesInFlightAndThenTheDebt() throws IOException {
    browser.findElement(By.linkText("A metered stream")).click();
    awaitText("#tokens output", "2,000 of 2,000 left");
    click("long");
    awaitText("#streams output", "1 of 3 in flight");
    browser.findElement(By.cssSelector("#calls button")).click();
    awaitText("#streams output", "0 of 3 in flight");
    assertThat(text("#calls")).startsWith("You hung up.");

    browser.navigate().refresh();
    awaitText("#tokens output", "2,000 of 2,000 left");

    click("four");
    awaitText("#streams output", "3 of 3 in flight");
    assertThat(text("#tokens output")).isEqualTo("1,400 of 2,000 left");
    assertThat(text("#monthly output")).isEqualTo("497 of 500 left");
    awaitElement("#calls .refused");
    assertThat(text("#calls .refused")).contains("429", "streams");
    screenshot("chat-streaming");

    awaitText("#streams output", "0 of 3 in flight");
    awaitText("#tokens output", "0 of 2,000 left");
    click("short");
    Poll.until("it is refused", () -> text("#calls > :first-child").contains("429 from tokens"));
    assertThat(text("#calls")).contains("Settled at 1,000 tokens");
    assertThat(text("#others")).contains("hourly");
    for (int width : new int[] {320, 390, 1320}) {
      resize(width, 1100);
      screenshot("chat-" + width);
      assertThat(script(LAYOUT_FAULTS)).as("at %d px", width).isEqualTo(List.of());
    }
  }

  @Test
  void thePageLoadsNothingFromElsewhere() {
    Object loaded =
        browser.executeScript("return performance.getEntriesByType('resource').map(r => r.name)");

    assertThat((List<?>) loaded)
        .isNotEmpty()
        .allSatisfy(url -> assertThat((String) url).startsWith(app.url("/")));
  }

  private static void open(Instance instance) {
    browser.get(instance.url("/"));
    awaitEnd();
  }

  private static void resize(int width, int height) {
    browser.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", width < 500));
  }

  private static void screenshot(String name) throws IOException {
    Files.write(Path.of("target", name + ".png"), browser.getScreenshotAs(OutputType.BYTES));
  }

  private static Object script(String source) {
    return browser.executeScript(source);
  }

  private static void click(String shape) {
    browser.findElement(By.id(shape)).click();
  }

  /** The counts follow from the timing, so a run that a busy machine has spoilt is played again. */
  private static void play(String shape, int requests) {
    int runs = 0;
    do {
      click(shape);
      assertEveryRowShows(requests);
    } while (++runs < 4 && reportedLateMillis() > 700);
  }

  private static int reportedLateMillis() {
    var late = Pattern.compile("(\\d+) ms late").matcher(text("#status"));
    return late.find() ? Integer.parseInt(late.group(1)) : 0;
  }

  private static void assertEveryRowShows(int requests) {
    awaitEnd();

    assertThat(text("#status")).startsWith("Sent " + requests + " requests to each algorithm.");
    assertThat(browser.findElements(By.cssSelector("section .plot")))
        .hasSize(7)
        .allSatisfy(plot -> assertThat(plot.findElements(By.className("mark"))).hasSize(requests));
  }

  private static void awaitEnd() {
    awaitElement("[data-state=done], [data-state=incomplete]");
  }

  private static void awaitMarks() {
    awaitElement(".plot .mark");
  }

  private static void awaitElement(String selector) {
    Poll.until(selector, () -> !browser.findElements(By.cssSelector(selector)).isEmpty());
  }

  private static void awaitText(String selector, String expected) {
    awaitElement(selector);
    Poll.until(selector + " says " + expected, () -> text(selector).equals(expected));
  }

  private static int count(String algorithm, String outcome) {
    return Integer.parseInt(text("#" + algorithm + " dd." + outcome));
  }

  private static String text(String selector) {
    return browser.findElement(By.cssSelector(selector)).getText();
  }

  /** Fails one of the playground's requests, or holds them all. */
  private static final class Faults implements Filter {
    final AtomicBoolean failNext = new AtomicBoolean();
    volatile CompletableFuture<Boolean> resumed = CompletableFuture.completedFuture(true);

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
        throws IOException, ServletException {
      boolean isPlayed = request.getParameter("run") != null;
      if (isPlayed) {
        resumed.join();
      }
      if (isPlayed && failNext.getAndSet(false)) {
        ((HttpServletResponse) response).setStatus(500);
      } else {
        chain.doFilter(request, response);
      }
    }
  }
}
