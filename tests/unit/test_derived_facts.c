/* The facts that are read once from the inputs' texts. */
#include "tests/unit/bare_profile.h"

static const struct facts FACTS = {.pid = 40};

TEST(a_collective_has_the_direction_of_its_type_or_else_of_its_name)
{
    const struct {
        const char *type, *name;
        enum direction direction;
    } cases[] = {{"hcom_send_", "hcom_send__612_0_1", DIRECTION_OUT},
                 {"hcom_receive_", "hcom_receive__612_1_1", DIRECTION_IN},
                 {"hcom_batchSendRecv_", "hcom_batchSendRecv__612_2_1", DIRECTION_BOTH},
                 {"hcom_reduceScatter_", "hcom_reduceScatter__612_3_1", DIRECTION_NONE},
                 {"N/A", "hcom_send__612_4_1", DIRECTION_OUT},
                 {"N/A", "hcom_allReduce__612_5_1", DIRECTION_NONE},
                 {"", "nccl:recv", DIRECTION_IN}};
    struct profile profile = bare_profile(&FACTS);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        collective_add(profile.collective, (struct collective_row){.type = intern(&profile, cases[i].type),
                                                                   .name = intern(&profile, cases[i].name)});
    link_directions(&profile);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CU_ASSERT_EQUAL(profile.collective_direction->direction[i], cases[i].direction);
    bare_profile_free(&profile);
}

TEST(events_and_notifies_are_known_in_every_spelling)
{
    const struct {
        const char *type;
        enum sync_kind kind;
    } cases[] = {{"FFTS_PLUS", SYNC_NOTIFY_WAIT},
                 {"EVENT_RECORD", SYNC_EVENT_RECORD},
                 {"EVENT_WAIT_SQE", SYNC_EVENT_WAIT},
                 {"STREAM_WAIT_EVENT", SYNC_EVENT_WAIT},
                 {"Notify Record", SYNC_NOTIFY_RECORD},
                 {"NOTIFY_WAIT", SYNC_NOTIFY_WAIT},
                 {"EVENT_RESET", SYNC_NONE},
                 {"MEMCPY_ASYNC", SYNC_NONE}};
    struct profile profile = bare_profile(&FACTS);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        task_add(profile.task, (struct task_row){.type = intern(&profile, cases[i].type), .kernel = NO_ROW});
    collective_task_add(
        profile.collective_task,
        (struct collective_task_row){.task = 0, .is_described = true, .name = intern(&profile, "Notify_Wait")});
    link_task_syncs(&profile);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CU_ASSERT_EQUAL(profile.task_sync->kind[i], cases[i].kind);
    bare_profile_free(&profile);
}

TEST(a_kernels_tensors_have_their_dimensions_types_and_formats)
{
    struct profile profile = bare_profile(&FACTS);
    string_id unknown = intern(&profile, "N/A");
    tensors_add(profile.tensors, (struct tensors_row){.input_shapes = intern(&profile, "\"2,3;;-1,4\""),
                                                      .input_types = intern(&profile, "FLOAT;INT8;BOOL"),
                                                      .input_formats = intern(&profile, "ND;NULL;FRACTAL_NZ"),
                                                      .output_shapes = intern(&profile, "\"5\""),
                                                      .output_types = intern(&profile, "DT_BF16")});
    tensors_add(profile.tensors, (struct tensors_row){.input_shapes = unknown, .input_types = unknown});
    link_tensors(&profile);
    const struct tensor_list_table *lists = profile.tensor_list;
    const struct tensor_table *tensors = profile.tensor;
    CU_ASSERT_FATAL(lists->count == 2 && tensors->count == 4 && profile.tensor_dim->count == 5);
    CU_ASSERT(lists->first[0] == 0 && lists->inputs[0] == 3 && lists->outputs[0] == 1 && lists->has_dims[0]);
    CU_ASSERT(lists->first[1] == NO_ROW && !lists->inputs[1] && !lists->has_dims[1]);
    CU_ASSERT(!memcmp(profile.tensor_dim->size, (int64_t[]){2, 3, -1, 4, 5}, 5 * sizeof(int64_t)));
    CU_ASSERT(!memcmp(tensors->first_dim, (row_id[]){0, NO_ROW, 2, 4}, 4 * sizeof(row_id)));
    CU_ASSERT(!memcmp(tensors->dims, (uint32_t[]){2, 0, 2, 1}, 4 * sizeof(uint32_t)));
    CU_ASSERT(!memcmp(tensors->elements, (int64_t[]){6, NO_INTEGER, NO_INTEGER, 5}, 4 * sizeof(int64_t)));
    CU_ASSERT(!tensors->is_output[2] && tensors->is_output[3]);
    ASSERT_TEXT(&profile, tensors->dtype[1], "INT8");
    ASSERT_TEXT(&profile, tensors->format[2], "FRACTAL_NZ");
    ASSERT_TEXT(&profile, tensors->dtype[3], "DT_BF16");
    bare_profile_free(&profile);
}

TEST(operators_with_equal_inputs_share_one_list)
{
    struct profile profile = bare_profile(&FACTS);
    struct op_row op = {.shapes = intern(&profile, "8,16;\r\n;\r\n2,x;\r\n4294967296,4294967296"),
                        .types = intern(&profile, "c10::Half;\r\nScalar;\r\nTensorList;\r\nfloat")};
    op_add(profile.op, op);
    op_add(profile.op, (struct op_row){0});
    op_add(profile.op, op);
    link_tensors(&profile);
    CU_ASSERT(!memcmp(profile.op_tensors->list, (row_id[]){0, NO_ROW, 0}, 3 * sizeof(row_id)));
    CU_ASSERT_EQUAL_FATAL(profile.tensor->count, 4);
    CU_ASSERT(!memcmp(profile.tensor->dims, (uint32_t[]){2, 0, 0, 2}, 4 * sizeof(uint32_t)));
    CU_ASSERT(profile.tensor->elements[0] == 128 && profile.tensor->elements[3] == NO_INTEGER);
    ASSERT_TEXT(&profile, profile.tensor->dtype[1], "Scalar");
    bare_profile_free(&profile);
}

TEST(stacks_share_their_callers_and_allocations_point_into_them)
{
    struct profile profile = bare_profile(&FACTS);
    const char *const stacks[] = {
        "torch/nn/linear.py(114): forward;\r\n/my (new)/net.py(12): step;\r\ntrain.py(3): <module>", "",
        "<built-in function len>;\r\n/my (new)/net.py(12): step;\r\ntrain.py(3): <module>",
        "/my (new)/net.py(12): step"};
    for (int64_t op = 0; op < 4; op++)
        op_add(profile.op, (struct op_row){10 * op, 10 * op + 5, .stack = intern(&profile, stacks[op])});
    memory_event_add(profile.memory_event, (struct memory_event_row){22, .event = MEMORY_ALLOCATE, .is_inner = true});
    link_op_tree(&profile);
    link_stacks(&profile);
    link_allocations(&profile);
    const struct stack_node_table *nodes = profile.stack_node;
    CU_ASSERT_FATAL(nodes->count == 5 && profile.allocation->count == 1);
    CU_ASSERT(!memcmp(profile.op_stack->node, (row_id[]){2, NO_ROW, 3, 4}, 4 * sizeof(row_id)));
    CU_ASSERT(!memcmp(nodes->parent, (row_id[]){NO_ROW, 0, 1, 1, NO_ROW}, 5 * sizeof(row_id)));
    CU_ASSERT(!memcmp(nodes->user_node, (row_id[]){0, 1, 1, 1, 4}, 5 * sizeof(row_id)));
    CU_ASSERT(!memcmp(nodes->line, (int64_t[]){3, 12, 114, NO_INTEGER, 12}, 5 * sizeof(int64_t)));
    ASSERT_TEXT(&profile, nodes->file[4], "/my (new)/net.py");
    ASSERT_TEXT(&profile, nodes->function[2], "forward");
    CU_ASSERT(profile.allocation->op[0] == 2 && profile.allocation->stack[0] == 3);
    bare_profile_free(&profile);
}

TEST(an_operator_is_in_the_innermost_module_of_its_thread)
{
    struct profile profile = bare_profile(&FACTS);
    frame_add(profile.frame, (struct frame_row){10, 40, .thread = 1, .name = intern(&profile, "nn.Module: Linear_3")});
    frame_add(profile.frame, (struct frame_row){5, 90, .thread = 1, .name = intern(&profile, "net.py(7): forward")});
    frame_add(profile.frame, (struct frame_row){0, 100, .thread = 1, .name = intern(&profile, "nn.Module: My_Net_0")});
    op_add(profile.op, (struct op_row){20, 30, .thread = 1});
    op_add(profile.op, (struct op_row){25, 30, .thread = 2});
    op_add(profile.op, (struct op_row){50, 60, .thread = 1});
    op_add(profile.op, (struct op_row){110, 120, .modules = intern(&profile, "TOP(Net)::forward;fc(Conv2d)::forward")});
    link_modules(&profile);
    CU_ASSERT_EQUAL_FATAL(profile.module->count, 4);
    CU_ASSERT(!memcmp(profile.op_module->module, (row_id[]){1, NO_ROW, 0, 3}, 4 * sizeof(row_id)));
    CU_ASSERT(!memcmp(profile.module->parent, (row_id[]){NO_ROW, 0, NO_ROW, 2}, 4 * sizeof(row_id)));
    ASSERT_TEXT(&profile, profile.module->type[0], "My_Net");
    ASSERT_TEXT(&profile, profile.module->name[1], "Linear_3");
    ASSERT_TEXT(&profile, profile.module->type[3], "Conv2d");
    bare_profile_free(&profile);
}
