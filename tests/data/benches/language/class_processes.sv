`include "check.svh"
class worker;
  event finished, shared;
  int progress;
  function new(event given = null);
    shared = given;
  endfunction
  function bit is_half_way();
    return progress >= 2;
  endfunction
  virtual task run();
    repeat (4) #1 progress++;
    ->finished;
    ->shared;
  endtask
endclass

module tb;
  mailbox #(int) numbers = new(2);
  mailbox anything = new;
  semaphore keys = new(1);
  event all_done;
  worker first, second;
  process jobs[3];
  int order[$], number, ticks;
  string word;

  task automatic take_turn(int who, int count = 1);
    keys.get(count);
    order.push_back(who);
    #2 keys.put(count);
  endtask

  always begin : ticker
    static process own;
    own = process::self();
    #1 ticks++;
  end

  initial begin
    first = new(all_done);
    second = new;
    fork
      first.run();
      #2 second.run();
    join_none
    wait (first.is_half_way());
    `CHECK($time, 2)
    @all_done `CHECK({$time == 4, first.finished.triggered, second.finished.triggered}, 3'b110)
    @(second.progress or second.finished) `CHECK(second.shared == null && first.shared == all_done, 1)
    wait fork;

    // Those who wait are served in the order of their coming, not in that of the source.
    fork
      take_turn(0);
      #1 take_turn(3);
      #0 #0 take_turn(2);
      #0 take_turn(1);
    join
    `PRINTS(order, "'{0, 1, 2, 3}")
    `CHECK(keys.try_get(2) * 10 + keys.try_get(), 1)

    // One that is disabled or killed gives up its place.
    order = {};
    fork
      begin : impatient
        take_turn(0);
      end
      begin
        jobs[0] = process::self();
        take_turn(1, 2);
      end
      take_turn(2);
      #1 begin
        keys.put();
        disable impatient;
        #1 jobs[0].kill();
      end
    join
    `PRINTS(order, "'{2}")

    fork
      for (int i = 0; i < 4; i++) numbers.put(i);
    join_none
    #1 `CHECK(numbers.num() * 10 + numbers.try_put(9), 20)
    numbers.peek(number);
    for (int i = 0; i < 4; i++) begin
      numbers.get(first.progress);
      `CHECK(first.progress, i)
    end
    `CHECK(numbers.try_get(number) + numbers.try_peek(number), 0)

    anything.put(second);
    anything.put("text");
    anything.put(7);
    `CHECK(anything.try_get(number) < 0, 1)
    anything.get(first);
    anything.get(word);
    anything.get(number);
    `CHECK(first == second && word == "text" && number == 7, 1)

    foreach (jobs[i])
      fork
        automatic int own = i;
        begin
          jobs[own] = process::self();
          `CHECK(jobs[own].status(), process::RUNNING)
          fork
            #4 order.push_back(own);
          join_none
          #2 if (own == 2) jobs[own].kill();
          #1 order.push_back(-own);
        end
      join_none
    order = {};
    #1 `CHECK(jobs[0].status(), process::WAITING)
    jobs[1].kill();
    jobs[0].await();
    `CHECK({jobs[0].status(), jobs[1].status(), jobs[2].status()}, {process::FINISHED, process::KILLED, process::KILLED})
    ticker.own.kill();
    number = ticks;
    #5 `PRINTS(order, "'{0, 0}")
    `CHECK(ticks, number)

    jobs[0] = process::self();
    word = jobs[0].get_randstate();
    number = $urandom;
    jobs[0].set_randstate(word);
    `CHECK($urandom, number)
    jobs[0].set_randstate(word);
    `CHECK(jobs[0].get_randstate(), word)
    `CHECK($urandom, number)
    $display("done");
    $finish;
  end
endmodule
