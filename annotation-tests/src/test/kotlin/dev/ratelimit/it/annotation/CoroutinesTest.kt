package dev.ratelimit.it.annotation

import dev.ratelimit.RateLimitExceededException
import dev.ratelimit.RateLimitException
import dev.ratelimit.RateLimited
import dev.ratelimit.testsupport.Poll
import dev.ratelimit.testsupport.SharedRedis
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.async
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.BeforeEach
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import org.junit.jupiter.api.Timeout
import org.junit.jupiter.api.assertThrows
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.ValueSource
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.PathVariable
import org.springframework.web.bind.annotation.RestController

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(120)
class CoroutinesTest {

  data class Answer(val tokens: Int)

  open class Service {
    @RateLimited("two", key = "#user")
    open suspend fun greet(user: String): String {
      delay(1)
      return "Hello, $user"
    }

    @RateLimited("two")
    open suspend fun ofRequest() {
      delay(1)
    }

    @RateLimited("two", key = "#user")
    open fun numbers(user: String): Flow<Int> = flowOf(1, 2)

    @RateLimited("tokens", cost = "10", actualCost = "#result.tokens")
    open suspend fun ask(): Answer = Answer(3)

    @RateLimited("tokens", cost = "10", actualCost = "#result.tokens")
    open suspend fun stream(): Flow<Answer> = flowOf(Answer(1), Answer(20))

    @RateLimited("failures")
    open suspend fun signIn(right: Boolean) {
      delay(1)
      require(right)
    }

    @RateLimited("one", maxWait = "1h")
    open suspend fun <T> alone(work: suspend () -> T): T = work()

    @RateLimited(limit = 0, window = "1h", key = "global", fallbackMethod = "cached")
    open suspend fun quote(item: String): String = "fresh $item"

    @Suppress("unused")
    private suspend fun cached(item: String, refusal: RateLimitException): String {
      delay(1)
      return "cached $item, ${refusal.decision().status()}"
    }

    @RateLimited(limit = 0, window = "1h", key = "global", fallbackMethod = "none")
    open suspend fun count(): Int = 1

    @Suppress("unused")
    private fun none(): Int = 0
  }

  @RestController
  open class Pages(private val service: Service) {
    @GetMapping("/users/{user}")
    @RateLimited("two", key = "#user")
    open suspend fun user(@PathVariable user: String): String {
      delay(1)
      return user
    }

    @GetMapping("/flow")
    @RateLimited("two")
    open fun flow(): Flow<String> = flowOf("a")

    @GetMapping("/later")
    open suspend fun later(): String {
      delay(1)
      service.ofRequest()
      return "later"
    }
  }

  private val app =
    App(
      setOf(App.Library.WEBFLUX),
      App.onRedis(SharedRedis.host(), SharedRedis.port()) +
        """
        two limit=2 window=1h key=user-id
        tokens limit=100 window=1h key=global
        failures limit=5 window=1h key=global count=failures
        one limit=1 algorithm=concurrency key=global
        """,
      Service::class.java,
      Pages::class.java,
    )
  private val service = app.bean(Service::class.java)

  @BeforeEach fun startAfresh() = app.limiter().resetAll()

  @AfterAll fun stop() = app.close()

  @Test
  fun aSuspendingFunctionIsLimited(): Unit = runBlocking {
    repeat(2) { assertThat(service.greet("ann")).isEqualTo("Hello, ann") }
    assertThrows<RateLimitExceededException> { service.greet("ann") }
    assertThat(service.greet("bob")).isEqualTo("Hello, bob")
  }

  @Test
  fun aFlowIsChargedForEachCollection(): Unit = runBlocking {
    val numbers = service.numbers("ann")
    assertThat(app.left("two", "ann")).isEqualTo(2)

    repeat(2) { assertThat(numbers.toList()).containsExactly(1, 2) }
    assertThrows<RateLimitExceededException> { numbers.toList() }
  }

  @Test
  fun theOutcomeAndTheActualCostAreSeenAfterASuspension(): Unit = runBlocking {
    service.signIn(true)
    assertThrows<IllegalArgumentException> { service.signIn(false) }
    service.ask()
    service.stream().toList()

    assertThat(app.left("failures", null)).isEqualTo(4)
    assertThat(app.left("tokens", null)).isEqualTo(77)
  }

  /** All on the one thread of runBlocking, which a wait must not hold. */
  @Test
  fun waitingSuspendsAndCancellingLeavesNothingHeld(): Unit = runBlocking {
    val started = CompletableDeferred<Unit>()
    val running = launch {
      service.alone {
        started.complete(Unit)
        delay(Long.MAX_VALUE)
      }
    }
    started.await()
    val leaving = launch(start = CoroutineStart.UNDISPATCHED) { service.alone { error("ran") } }
    val patient = async(start = CoroutineStart.UNDISPATCHED) { service.alone { "served" } }

    leaving.cancelAndJoin()
    running.cancelAndJoin()

    assertThat(patient.await()).isEqualTo("served")
    Poll.until("the permit is back") { app.left("one", null) == 1L }
  }

  @Test
  fun aFallbackMaySuspendOrNot(): Unit = runBlocking {
    assertThat(service.quote("tea")).isEqualTo("cached tea, NEVER_FITS")
    assertThat(service.count()).isZero()
  }

  @ParameterizedTest
  @ValueSource(strings = ["/users/ann", "/flow", "/later"])
  fun theRequestIsFoundAndRefusedWith429(path: String) {
    assertThat(app.statuses(3, path)).containsExactly(200, 200, 429)
  }
}
