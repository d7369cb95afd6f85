/* Steps and layers in sequences of kernels, which are written as letters. */
#include "tests/unit/bare_profile.h"

static const struct facts FACTS = {.pid = 40};

static const char *type_of(char letter, char *plain)
{
    static const char *const TYPES[128] = {['A'] = "FlashAttentionScore",
                                           ['B'] = "BatchMatMulV2",
                                           ['C'] = "Conv2D",
                                           ['E'] = "GatherV2",
                                           ['G'] = "RmsNormGrad",
                                           ['M'] = "MatMulV2",
                                           ['O'] = "ApplyAdamW",
                                           ['P'] = "PagedAttention",
                                           ['S'] = "ArgMaxV2",
                                           ['X'] = "SoftmaxV2"};
    *plain = letter;
    return TYPES[(int)letter] ? TYPES[(int)letter] : plain;
}

/* Kernels take 10 ns, and a space is 100 ns of rest. Expects the letters of each step, and the layers of the first. */
static void expect_steps(const char *kernels, const char *expected, uint32_t layers)
{
    struct profile profile = bare_profile(&FACTS);
    char letters[256] = "", found[256] = "", *end = found;
    int64_t time = 1000;
    for (; *kernels; time += *kernels++ == ' ' ? 100 : 11) {
        if (*kernels == ' ')
            continue;
        string_id type = intern(&profile, type_of(*kernels, (char[2]){0}));
        row_id kernel =
            kernel_add(profile.kernel,
                       (struct kernel_row){.name = type, .type = type, .tensors = NO_ROW, .roles = KERNEL_COMPUTES});
        letters[task_add(profile.task, (struct task_row){time, time + 10, .kernel = kernel, .copy = NO_ROW})] =
            *kernels;
    }
    link_steps(&profile);
    link_step_extents(&profile);
    link_step_contents(&profile);
    for (row_id step = 0; step < profile.step->count; step++) {
        for (row_id task = 0; task < profile.task->count; task++)
            if (profile.task->start[task] >= profile.step->host_start[step] &&
                profile.task->start[task] < profile.step->host_end[step])
                *end++ = letters[task];
        *end++ = '|';
    }
    if (!text_equal(found, expected))
        fprintf(stderr, "found %s, and not %s\n", found, expected);
    CU_ASSERT_STRING_EQUAL(found, expected);
    CU_ASSERT_EQUAL(profile.step->count ? profile.step_content->layers[0] : 0, layers);
    bare_profile_free(&profile);
}

TEST(passes_of_differing_length_are_cut_where_the_device_mostly_rests)
{
    expect_steps("ppEnAMnAMSc pEnPMnPMSc ppp  EnAPMnAPMSc pEnPMnPMSc",
                 "ppEnAMnAMSc|pEnPMnPMSc|pppEnAPMnAPMSc|pEnPMnPMSc|", 2);
}

TEST(steps_that_the_capture_cuts_are_left_out)
{
    expect_steps("AMhS pEnAMnAMhS pEnAMnAMhS pEnAM", "pEnAMnAMhS|pEnAMnAMhS|", 2);
    expect_steps("nAMnAMhS pEnAMnAMhS pEnAMnAMhS pEnAMnAMh", "pEnAMnAMhS|pEnAMnAMhS|", 2);
    expect_steps("hS pEnAMnAMhS pEnAMnAMhS pE", "pEnAMnAMhS|pEnAMnAMhS|", 2);
}

TEST(rounds_of_requests_are_no_steps)
{
    expect_steps("tuvEnAMnAMS EnAMnAMS tuvEnAMnAMS EnAMnAMS", "tuvEnAMnAMS|EnAMnAMS|tuvEnAMnAMS|EnAMnAMS|", 2);
}

TEST(attention_need_not_be_fused)
{
    expect_steps("EMBXBMMBXBMMBXBMh EMBXBMMBXBMMBXBMh", "EMBXBMMBXBMMBXBMh|EMBXBMMBXBMMBXBMh|", 3);
}

TEST(a_look_up_in_each_layer_ends_no_pass)
{
    expect_steps("EAMEAMEAMEAMS EAMEAMEAMEAMS", "EAMEAMEAMEAMS|EAMEAMEAMEAMS|", 4);
}

TEST(the_optimizer_ends_a_step_of_any_number_of_micro_batches)
{
    expect_steps("EAMAMGGEAMAMGGOO EAMAMGGEAMAMGGEAMAMGGOO EAMAMGGEAMAMGGOO",
                 "EAMAMGGEAMAMGGOO|EAMAMGGEAMAMGGEAMAMGGOO|EAMAMGGEAMAMGGOO|", 2);
}

TEST(an_optimizer_of_plain_kernels_ends_steps_too)
{
    expect_steps("EAMAMMGMGMGab EAMAMMGMGMGab EAMAMMGMGMGab", "EAMAMMGMGMGab|EAMAMMGMGMGab|EAMAMMGMGMGab|", 2);
}

TEST(models_without_attention_have_steps_too)
{
    expect_steps("CpCrCrCrCraM CpCrCrCrCraM CpCrCrCrCraM", "CpCrCrCrCraM|CpCrCrCrCraM|CpCrCrCrCraM|", 4);
    expect_steps("CraM CpCrCrCrCraM CpCrCrCrCraM CpCr", "CpCrCrCrCraM|CpCrCrCrCraM|", 4);
    expect_steps("MgMgMgM MgMgMgM MgMgMgM", "MgMgMgM|MgMgMgM|MgMgMgM|", 3);
}

TEST(no_step_is_invented)
{
    expect_steps("", "", 0);
    expect_steps("M M M M M M M M M M M M", "", 0);
    expect_steps("abc abc abc abc abc abc", "", 0);
    expect_steps("cA cA cA cA cA cA cA cA", "", 0);
    expect_steps("EnAMnAMnAMnAMnAMnAMS", "", 0);
    expect_steps("nAMnAMnAMnAMnAMnAM", "", 0);
    expect_steps("EnAMxnAMynAMxnAMynAMxnAMyS", "", 0);
    expect_steps("nMgMa nMgMa nMgMa nMgMa", "", 0);
    expect_steps("EAMAMGG EAMAMGG EAMAMGG EAMAMGG OO", "", 0);
    expect_steps("EAMAMAMAM MGMGMGx MGMGMGx MGMGMGx MGMGMGx", "", 0);
}
