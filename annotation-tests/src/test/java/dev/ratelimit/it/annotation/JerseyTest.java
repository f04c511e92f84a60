package dev.ratelimit.it.annotation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimited;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.UriInfo;
import jakarta.ws.rs.ext.ExceptionMapper;
import java.net.http.HttpResponse;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.glassfish.jersey.server.ResourceConfig;
import org.junit.jupiter.api.Test;
import org.springframework.stereotype.Component;

class JerseyTest {

  @Component
  @Path("/shop")
  @RateLimited("shop")
  public static class Shop {

    @Context
    public void setUri(UriInfo uri) {}

    @GET
    public String list() {
      return "all";
    }

    @GET
    @Path("/{item}")
    @RateLimited(limit = 1, window = "1h", key = "#item")
    public CompletionStage<String> item(@PathParam("item") String item) {
      return CompletableFuture.completedFuture(item);
    }
  }

  @Path("/stray")
  public static class NoBean {

    @GET
    @RateLimited(limit = 1, window = "1h")
    public String get() {
      return "unlimited";
    }
  }

  public static class CatchAll implements ExceptionMapper<Throwable> {

    @Override
    public Response toResponse(Throwable failure) {
      return Response.serverError().build();
    }
  }

  static class Resources extends ResourceConfig {
    Resources() {
      super(Shop.class, CatchAll.class);
    }
  }

  static class StrayResources extends ResourceConfig {
    StrayResources() {
      super(NoBean.class);
    }
  }

  @Test
  void aResourceIsLimitedAsAControllerIs() {
    try (App app =
        new App(
            Set.of(App.Library.JERSEY),
            "shop limit=3 window=1h paths=/shop/**",
            Resources.class,
            Shop.class)) {
      assertThat(app.get("/shop/tea").body()).isEqualTo("tea");
      HttpResponse<String> refused = app.get("/shop/tea");

      assertThat(refused.statusCode()).isEqualTo(429);
      assertThat(refused.headers().firstValue("Retry-After")).isPresent();
      assertThat(refused.headers().allValues("X-RateLimit-Limit")).containsExactly("1");
      assertThat(refused.body()).contains("Too Many Requests");
      // One charge for the path and the annotation, and none for the refused request.
      assertThat(app.statuses(3, "/shop")).containsExactly(200, 200, 429);
    }
  }

  @Test
  void aResourceThatIsNoBeanStopsStartUp() {
    assertThatThrownBy(() -> new App(Set.of(App.Library.JERSEY), "", StrayResources.class).close())
        .hasMessageContainingAll("NoBean", "@Component");
  }
}
