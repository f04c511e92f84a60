package dev.ratelimit.internal.rule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.KeyResolver;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.StaticListableBeanFactory;

class KeySourcesTest {

  private static final String ADDRESS = "203.0.113.5";

  /** Has the given values, by header, parameter, cookie or variable name, or as "user". */
  private record Request(String address, Map<String, String> values) implements Caller {
    @Override
    public String user() {
      return values.get("user");
    }

    @Override
    public boolean hasRole(String role) {
      return false;
    }

    @Override
    public String header(String name) {
      return values.get(name);
    }

    @Override
    public String parameter(String name) {
      return values.get(name);
    }

    @Override
    public String cookie(String name) {
      return values.get(name);
    }

    @Override
    public String pathVariable(String name) {
      return values.get(name);
    }

    @Override
    public String resolve(Object resolver) {
      return ((KeyResolver) resolver).resolve(null);
    }

    @Override
    public Object request() {
      return this;
    }
  }

  private static KeySource source(String... specs) {
    KeyResolver broken =
        request -> {
          throw new IllegalStateException();
        };
    var beans = new StaticListableBeanFactory(Map.of("broken", broken));
    return new KeySources("api-key", new Addresses(64, List.of()), false, WebStack.SERVLET, beans)
        .parse("key", "rule", List.of(specs), Set.of());
  }

  private static String keyOf(KeySource source, Map<String, String> values) {
    return source.keyOf(new Request(ADDRESS, values));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "user-id",
        "client-id",
        "header:a",
        "param:a",
        "cookie:a",
        "path:a",
        "bean:broken"
      })
  void aMissingOrBlankValueFallsBackToTheAddress(String spec) {
    KeySource source = source(spec);
    assertThat(keyOf(source, Map.of()))
        .isEqualTo(keyOf(source, Map.of("a", " ", "api-key", "")))
        .isNotEqualTo(source.keyOf(new Request("203.0.113.6", Map.of())));
  }

  @ParameterizedTest
  @ValueSource(strings = {"client-id", "header:api-key"})
  void noValueIsTakenForAnAddressOrAUser(String spec) {
    KeySource source = source(spec);
    List<String> others = List.of(keyOf(source, Map.of()), keyOf(source, Map.of("user", "ann")));
    assertThat(List.of(ADDRESS, "ip:" + ADDRESS, "ann", "user:ann", others.get(0), others.get(1)))
        .map(value -> keyOf(source, Map.of("api-key", value)))
        .doesNotContainAnyElementsOf(others);
  }

  @Test
  void theApiNamesAClientAsAnOperatorKnowsIt() {
    KeySource source = source("client-id");
    assertThat(source.keyFor("k")).isEqualTo(keyOf(source, Map.of("api-key", "k")));
    assertThat(source.keyFor("user:ann"))
        .isEqualTo(keyOf(source, Map.of("user", "ann", "api-key", "k")));
    assertThat(source.keyFor("ip:" + ADDRESS)).isEqualTo(keyOf(source, Map.of()));
  }

  @Test
  void thePartsOfACompoundKeyNeverRunTogether() {
    KeySource source = source("header:a", "header:b");
    assertThat(
            List.of(
                Map.of("a", "x,y", "b", "z"),
                Map.of("a", "x", "b", "y,z"),
                Map.of("a", "x%2Cy", "b", "z")))
        .map(values -> keyOf(source, values))
        .doesNotHaveDuplicates()
        .containsExactly(
            source.keyFor("x%2Cy,z"), source.keyFor("x,y,z"), source.keyFor("x%252Cy,z"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"client-id", "header:api-key", "param:api-key", "header:api-key,user-id"})
  void everyKeyIsFoundAgainByItsWrittenForm(String specs) {
    KeySource own = source(specs.split(",", -1));
    List<Map<String, String>> requests =
        new ArrayList<>(List.of(Map.of(), Map.of("user", "a,n%n")));
    Stream.of(
            "k",
            "ip:" + ADDRESS,
            "=ip:" + ADDRESS,
            "==user:x",
            "user:ann",
            "=k",
            "via:global=x",
            "a\0b")
        .forEach(value -> requests.add(Map.of("api-key", value)));
    for (KeySource source : List.of(own, new BorrowedSource(own))) {
      for (Map<String, String> request : requests) {
        String stored = keyOf(source, request);
        assertThat(source.keyFor(source.written(stored))).as("%s", request).isEqualTo(stored);
      }
    }
    assertThat(own.written(keyOf(own, Map.of()))).startsWith("ip:" + ADDRESS);
  }

  @Test
  void anExpressionsValueIsKeptAsARequestsWouldBe() {
    KeySource source = source("header:a");
    for (String value : List.of("ip:" + ADDRESS, "=ip:x", "via:global=x")) {
      assertThat(source.keyOfValue(value)).isEqualTo(keyOf(source, Map.of("a", value)));
    }
  }
}
