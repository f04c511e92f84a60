package dev.ratelimit.sample;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClient;

/** A Prometheus process that scrapes one port of loopback and evaluates a rule file. */
final class Prometheus implements AutoCloseable {

  private final String address = Ports.LOOPBACK + ":" + Ports.free();
  private final RestClient http = RestClient.create("http://" + address + "/api/v1/");
  private final Process process;

  Prometheus(Path directory, Path rules, int scrapedPort) throws IOException {
    String settings =
        """
        global: { scrape_interval: 500ms, evaluation_interval: 500ms }
        rule_files: ['%s']
        scrape_configs:
          - job_name: sample
            metrics_path: /actuator/prometheus
            static_configs: [{ targets: ['%s:%d'] }]
        """
            .formatted(rules.toAbsolutePath(), Ports.LOOPBACK, scrapedPort);
    Path file = Files.writeString(directory.resolve("prometheus.yaml"), settings);
    process =
        new ProcessBuilder(
                "prometheus",
                "--config.file=" + file,
                "--storage.tsdb.path=" + directory.resolve("data"),
                "--web.listen-address=" + address)
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("log").toFile())
            .start();
  }

  /** The values of the series that the query gives now. */
  List<Double> query(String query) {
    List<String> values = JsonPath.read(get("query?query={q}", query), "$.data.result[*].value[1]");
    return values.stream().map(Double::valueOf).toList();
  }

  List<String> labelValues(String series, String label) {
    return JsonPath.read(get("label/{label}/values?match[]={series}", label, series), "$.data");
  }

  /** Waits until the query gives a series. */
  List<Double> await(String query) {
    List<Double> values = new ArrayList<>();
    Poll.until(
        "Prometheus has " + query,
        () -> {
          try {
            return values.addAll(query(query));
          } catch (ResourceAccessException | HttpServerErrorException starting) {
            return false;
          }
        });
    return values;
  }

  private String get(String path, Object... values) {
    return http.get().uri(path, values).retrieve().body(String.class);
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
